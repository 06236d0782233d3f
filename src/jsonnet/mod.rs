//! Jsonnet to objects, as Argo CD's repo server evaluates it. Knows nothing of Git or of Applications.

mod evaluator;
mod imports;
mod messages;
mod output;
mod protocol;
mod worker;

use std::sync::LazyLock;

use ecow::EcoString;
use serde::{Deserialize, Serialize};
pub use worker::{WORKER_FLAG, serve};

use crate::manifest::{Fault, Node, Object, Span};
use crate::snapshot::{Files, Memo, path};
use imports::Imports;
use protocol::{Job, Problem};

/// Where jsonnet-bundler and Tanka keep libraries.
const USUAL_LIBRARIES: [&str; 2] = ["vendor", "lib"];
/// External variables that are given a placeholder. Each takes another evaluation.
const GUESSED_VARIABLES: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Directories to import from, after the importing file's own. The last is tried first.
    pub libs: Vec<String>,
    pub tlas: Vec<Variable>,
    pub ext_vars: Vec<Variable>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variable {
    pub name: EcoString,
    pub value: EcoString,
    /// The value is Jsonnet, and not a string.
    pub is_code: bool,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub objects: Vec<Object>,
    /// The strings in the program that may be passwords, each under the name that it is given. Empty without a Secret.
    pub strings: Vec<Node>,
}

#[derive(Clone, Debug)]
pub enum Error {
    Failed(Fault),
    /// It asks for an external variable that it was not given.
    UnknownVariable(Fault, EcoString),
    /// It imports from a submodule, whose files are not in the tree.
    InSubmodule(Fault),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let (Error::Failed(fault) | Error::UnknownVariable(fault, _) | Error::InSubmodule(fault)) = error;
        fault
    }
}

/// Whether Argo CD evaluates such a file.
pub fn is_program(file: &str) -> bool {
    file.ends_with(".jsonnet")
}

pub fn is_source(file: &str) -> bool {
    is_program(file) || file.ends_with(".libsonnet")
}

/// The objects that the program in `file` gives. It reads nothing but `files`.
pub fn build(files: &dyn Files, file: &str, options: &Options) -> Result<Output, Error> {
    type Built = Result<Output, Error>;
    static BUILT: LazyLock<Memo<(String, Options), Built>> = LazyLock::new(Memo::default);
    BUILT.get((file.into(), options.clone()), files, |files| evaluate(files, file, options)).0
}

/// The same with no Application at hand. Libraries are sought in the usual places and in the directories above, and
/// each external variable is a placeholder, `${NAME}`.
pub fn build_alone(files: &dyn Files, file: &str) -> Result<Output, Error> {
    let above = path::upwards(path::parent(file)).chain([""]);
    let near = |directory| USUAL_LIBRARIES.into_iter().chain([""]).map(move |name| path::child(directory, name));
    let mut libs: Vec<_> = above.flat_map(near).filter(|directory| files.entry(directory).is_some()).collect();
    libs.reverse();
    let mut options = Options { libs, ..Options::default() };
    loop {
        match build(files, file, &options) {
            Err(Error::UnknownVariable(_, name)) if options.ext_vars.len() < GUESSED_VARIABLES => {
                options.ext_vars.push(Variable { value: format!("${{{name}}}").into(), name, is_code: false });
            }
            built => return built,
        }
    }
}

fn evaluate(files: &dyn Files, file: &str, options: &Options) -> Result<Output, Error> {
    let start = Span::start_of(&files.origin(file));
    let mut imports = Imports { files, libs: &options.libs, sources: Vec::new(), ended_in_submodule: false };
    let program = imports.read(file).map_err(|reason| Error::Failed(Fault::new(start, reason)))?;
    let job = Job { program, tlas: options.tlas.clone(), ext_vars: options.ext_vars.clone() };
    let answer = worker::run(&job, start, &mut |from, wanted| imports.resolve(from, wanted));
    match answer.map_err(Error::Failed)? {
        Ok(json) => {
            let objects = output::objects(&json, &imports.sources).map_err(Error::Failed)?;
            let has_secret = objects.iter().any(|object| object.is("", "Secret"));
            Ok(Output { objects, strings: if has_secret { output::strings(&imports.sources) } else { Vec::new() } })
        }
        Err(Problem { place, message, is_past_a_limit, unknown_variable }) => {
            let span = place.map_or(start, |(file, line)| Span::start_of(&files.origin(&file)).at_line(line));
            let fault = Fault { is_past_a_limit, ..Fault::new(span, format!("Jsonnet fails: {message}")) };
            Err(match unknown_variable {
                Some(name) => Error::UnknownVariable(fault, name),
                None if imports.ended_in_submodule => Error::InSubmodule(fault),
                None => Error::Failed(fault),
            })
        }
    }
}
