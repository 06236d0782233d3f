//! Go templates as ApplicationSets and ResourceSets run them, on the engine of [`crate::helm`].

mod names;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::sync::LazyLock;

use ecow::{EcoString, eco_format};

pub use self::names::dns_name;
pub use crate::helm::template::Budget;
use crate::helm::template::functions::{Call, Library, Table, function};
use crate::helm::template::{self, Error, ErrorKind, Machine, MissingKey, Numbers, Value};
use crate::manifest::{Fault, Node, Span};

/// The name under which the text outside any `define` is run.
const MAIN: &str = "\0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `{{ .key }}`. If it is strict, a missing key is an error.
    ApplicationSet { is_strict: bool },
    /// `<< inputs.key >>`, always strict.
    ResourceSet,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The controller fails too, with this message.
    Invalid(EcoString),
    PastLimit(EcoString),
    /// The controller may well succeed, but the result of this function cannot be known here.
    Unknown(EcoString),
}

impl From<Box<Error>> for Failure {
    fn from(error: Box<Error>) -> Self {
        match error.kind {
            ErrorKind::UnknownFunction(name) => Self::Unknown(name),
            ErrorKind::Limit => Self::PastLimit(error.message),
            ErrorKind::Syntax | ErrorKind::Execution => {
                Self::Invalid(eco_format!("the template fails: {}", error.message))
            }
        }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        if fault.is_past_a_limit { Self::PastLimit(fault.message) } else { Self::Invalid(fault.message) }
    }
}

impl Failure {
    /// The fault at `span`, or else the function that is unknown.
    pub fn at(self, span: Span) -> Result<Fault, EcoString> {
        match self {
            Self::Invalid(message) => Ok(Fault::new(span, message)),
            Self::PastLimit(message) => Ok(Fault::past_limit(span, message)),
            Self::Unknown(function) => Err(function),
        }
    }
}

const APPLICATION_SET: Table = &[
    function("normalize", "s", |it| Ok(dns_name(it.text(0)).into())),
    function("slugify", "aa*", |it| {
        let last = it.arguments.len() - 1;
        let most = if last == 0 { 50 } else { it.any(0).as_int().unwrap_or(0) as usize };
        names::slug(&dns_name(it.text(last)), most, last < 2 || it.any(1).is_true())
    }),
    function("index", "aa*", index),
];

const RESOURCE_SET: Table = &[
    function("inputs", "", |it| Ok(it.machine.inputs.clone())),
    function("slugify", "s", |it| names::slug(it.text(0), 63, true)),
    function("toYaml mustToYaml", "a", |it| Ok((it.yaml(0)? + "\n").into())),
];

/// Argo CD's labels and `values` are maps of strings, so a missing one is empty.
fn index(call: Call) -> template::Result {
    let holds_strings = |map: &template::Map| map.entries().iter().all(|(_, value)| value.as_str().is_some());
    call.rest(1).iter().try_fold(call.any(0).clone(), |value, key| match (value.index(key)?, value.as_map()) {
        (Value::Nil, Some(map)) => {
            call.budget().steps(map.len()).map(|()| if holds_strings(map) { "".into() } else { Value::Nil })
        }
        (found, _) => Ok(found),
    })
}

impl Dialect {
    /// An owner's name decides what is pruned, so here no constant stands in for chance or the clock.
    fn of_engine(self) -> template::Dialect {
        static FOR_APPLICATIONS: LazyLock<Library> = LazyLock::new(|| Library::new(&[APPLICATION_SET]));
        static FOR_RESOURCES: LazyLock<Library> = LazyLock::new(|| Library::new(&[RESOURCE_SET]));
        let (delimiters, library, is_strict) = match self {
            Self::ApplicationSet { is_strict } => (["{{", "}}"], &*FOR_APPLICATIONS, is_strict),
            Self::ResourceSet => (["<<", ">>"], &*FOR_RESOURCES, true),
        };
        template::Dialect {
            delimiters,
            library,
            missing_key: if is_strict { MissingKey::Error } else { MissingKey::Invalid },
        }
    }

    /// Argo CD reads its parameters as plain JSON, in which every number is a float.
    pub fn data(self, node: &Node) -> Data {
        Data(match self {
            Self::ApplicationSet { .. } => template::from_json(&node.to_json()),
            Self::ResourceSet => template::from_node(node, Numbers::Integers),
        })
    }
}

/// What a template is run on.
pub struct Data(Value);

pub struct Template {
    parsed: template::Template,
    dialect: Dialect,
    /// The chains of keys that it looks up, as far as they are spelt out.
    pub references: Vec<Vec<EcoString>>,
}

pub struct Output {
    pub text: String,
    /// For each line of a ResourceSet's `text`, the line of the template that it starts on. Both count from 0.
    pub lines: Vec<u32>,
}

impl Template {
    pub fn parse(source: &str, dialect: Dialect) -> Result<Self, Failure> {
        let parsed = template::Template::parse(source, dialect.of_engine())?;
        Ok(Self { references: parsed.references(), parsed, dialect })
    }

    pub fn execute(&self, data: &Data, budget: &Budget) -> Result<Output, Failure> {
        let (mut machine, mut text) = (Machine::new(self.dialect.of_engine(), budget), String::new());
        machine.add(MAIN, &self.parsed, 0);
        let mut dot = data.0.clone();
        // What one template does to the data is not carried over to the next.
        if ["set", "erge"].iter().any(|word| self.parsed.source().contains(word)) {
            dot.unshare(budget, 0)?;
        }
        if self.dialect == Dialect::ResourceSet {
            (machine.inputs, machine.marks) = (std::mem::take(&mut dot), Some(RefCell::default()));
        }
        machine.execute(MAIN, &dot, &mut text)?;
        let lines = machine.marks.take().map(|marks| self.lines(&text, &marks.into_inner())).unwrap_or_default();
        Ok(Output { text, lines })
    }

    fn lines(&self, text: &str, marks: &[template::Mark]) -> Vec<u32> {
        let line_ends: Vec<_> = memchr::memchr_iter(b'\n', self.parsed.source().as_bytes()).collect();
        let line = |at: usize| {
            let mark = &marks[marks.partition_point(|mark| mark.output <= at) - 1];
            let source = mark.source + if mark.is_copied { at - mark.output } else { 0 };
            line_ends.partition_point(|end| *end <= source) as u32
        };
        std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(line)).collect()
    }
}
