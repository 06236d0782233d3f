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
use crate::helm::template::{self, Error, ErrorKind, Executor, MissingKey, Numbers, Value};
use crate::kustomize::{InputKind, Reason};
use crate::manifest::{Fault, Node, Span};
use crate::render::{Fingerprint, Rendering};

/// The name under which the text outside any `define` is run.
const MAIN: &str = "\0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `{{ .key }}`. If it is strict, a missing key is an error.
    ApplicationSet { is_strict: bool },
    /// `<< inputs.key >>`, always strict.
    ResourceSet,
}

/// The error on which a set stops, before it changes any object.
#[derive(Debug, PartialEq, Eq)]
pub enum TemplateError {
    Failed(Fault),
    /// The controller may well succeed, but the result of this function cannot be known here.
    UnknownFunction(EcoString, Span),
}

impl From<Fault> for TemplateError {
    fn from(fault: Fault) -> Self {
        Self::Failed(fault)
    }
}

impl TemplateError {
    /// Converts the engine's error in the template at `span`.
    pub fn at(span: Span) -> impl Fn(Box<Error>) -> Self {
        move |error| match error.kind {
            ErrorKind::UnknownFunction(name) => Self::UnknownFunction(name, span),
            ErrorKind::Limit => Fault::past_limit(span, error.message).into(),
            _ => Fault::new(span, eco_format!("the template fails: {}", error.message)).into(),
        }
    }

    /// An unknown function leaves the set's objects unseen, as one input of this kind and name.
    pub fn into_rendering(self, digest: Fingerprint, kind: InputKind, name: &str) -> Rendering {
        match self {
            Self::Failed(fault) => Rendering::failed(fault),
            Self::UnknownFunction(it, at) => {
                Rendering::opaque(digest.unseen(kind, name, Reason::UnknownFunction(it), at))
            }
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
    function("inputs", "", |it| Ok(it.executor.inputs.clone())),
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
    /// An object's name decides what is pruned, so random and date functions are unknown here, and not constant.
    fn of_engine(self) -> template::Dialect {
        static FOR_APPLICATIONS: LazyLock<Library> = LazyLock::new(|| Library::new(&[APPLICATION_SET]));
        static FOR_RESOURCES: LazyLock<Library> = LazyLock::new(|| Library::new(&[RESOURCE_SET]));
        let (delimiters, library, is_strict) = match self {
            Self::ApplicationSet { is_strict } => (["{{", "}}"], &*FOR_APPLICATIONS, is_strict),
            Self::ResourceSet => (["<<", ">>"], &*FOR_RESOURCES, true),
        };
        let missing_key = if is_strict { MissingKey::Error } else { MissingKey::Invalid };
        template::Dialect { delimiters, library, missing_key }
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
    pub fn parse(source: &str, dialect: Dialect) -> template::Result<Self> {
        let parsed = template::Template::parse(source, dialect.of_engine())?;
        Ok(Self { references: parsed.references(), parsed, dialect })
    }

    pub fn execute(&self, data: &Data, budget: &Budget) -> template::Result<Output> {
        let (mut executor, mut text) = (Executor::new(self.dialect.of_engine(), budget), String::new());
        executor.add(MAIN, &self.parsed, 0);
        let mut dot = data.0.clone();
        // What one template does to the data is not carried over to the next.
        if ["set", "erge"].iter().any(|word| self.parsed.source().contains(word)) {
            dot.unshare(budget, 0)?;
        }
        if self.dialect == Dialect::ResourceSet {
            (executor.inputs, executor.marks) = (std::mem::take(&mut dot), Some(RefCell::default()));
        }
        executor.execute(MAIN, &dot, &mut text)?;
        let lines =
            executor.marks.take().map(|marks| self.parsed.lines_of(&text, &marks.into_inner())).unwrap_or_default();
        Ok(Output { text, lines })
    }
}
