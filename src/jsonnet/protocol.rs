//! What the run and its worker say to each other: one line of JSON for each message.

use std::io::{self, BufRead, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use ecow::EcoString;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Variable;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub program: File,
    pub tlas: Vec<Variable>,
    pub ext_vars: Vec<Variable>,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    pub path: String,
    base64: String,
}

/// The answer to [`Message::Import`]. An `Err` says why there is no such file.
pub type Imported = Result<File, String>;

/// Reads an import, given the path of the importing file and the path that it wants.
pub type Import<'a> = &'a mut dyn FnMut(&str, &str) -> Imported;

/// From the worker.
#[derive(Serialize, Deserialize)]
pub enum Message {
    Import { from: String, wanted: String },
    Done(Result<String, Problem>),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Problem {
    /// A path and a line.
    pub place: Option<(String, u32)>,
    pub message: String,
    pub is_past_a_limit: bool,
    pub unknown_variable: Option<EcoString>,
}

impl File {
    pub fn new(path: &str, bytes: &[u8]) -> Self {
        Self { path: path.into(), base64: BASE64_STANDARD.encode(bytes) }
    }

    pub fn bytes(&self) -> Vec<u8> {
        BASE64_STANDARD.decode(&self.base64).expect("`new` encoded it")
    }
}

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line).and_then(|()| to.flush())
}

pub fn receive<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    from.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
