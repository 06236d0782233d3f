//! Go templates with Sprig's functions, as ApplicationSets and ResourceSets run them.

mod budget;
mod collections;
mod functions;
mod instrument;
#[cfg(test)]
mod tests;
mod text;
mod value;

use std::fmt;

use ecow::{EcoString, eco_format};
use foldhash::HashMap;
use gotmpl::parse::Parser;
use gotmpl::{MissingKey, TemplateError};

use crate::limits;
pub use budget::Budget;
use instrument::Survey;
pub use text::dns_name;
pub use value::Data;

/// The name under which the text outside any `define` is run. No `define` can spell it.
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
    /// The controller may well succeed, but the result of this function cannot be known here.
    Unknown(EcoString),
}

pub struct Template {
    program: gotmpl::Template,
    dialect: Dialect,
    survey: Survey,
}

pub struct Output {
    pub text: String,
    /// For each line of `text`, the line of the template that it starts on. Both count from 0.
    pub lines: Vec<u32>,
}

impl Template {
    pub fn parse(source: &str, dialect: Dialect) -> Result<Self, Failure> {
        let (left, right) = if dialect == Dialect::ResourceSet { ("<<", ">>") } else { ("{{", "}}") };
        let is_chained = |rest: &&str| ["if", "with"].iter().any(|word| rest.trim_start().starts_with(word));
        if source.split("else").skip(1).filter(is_chained).count() > limits::TEMPLATE_BRANCHES {
            let limit = limits::TEMPLATE_BRANCHES;
            return Err(Failure::Invalid(eco_format!("the template has more than the limit of {limit} `else if`")));
        }
        let (mut main, definitions) = Parser::new(source, left, right)?.parse()?;
        let is_strict = dialect != Dialect::ApplicationSet { is_strict: false };
        let mut program = functions::library(dialect);
        program = program.missing_key(if is_strict { MissingKey::Error } else { MissingKey::Invalid });
        let mut survey = Survey::new(source);
        survey.body(&mut main, source);
        for mut definition in definitions {
            survey.body(&mut definition.body, source);
            program = program.add_parse_tree(&definition.name, definition.body);
        }
        Ok(Self { program: program.add_parse_tree(MAIN, main), dialect, survey })
    }

    /// The chains of keys that it looks up, as far as they are spelt out.
    pub fn references(&self) -> &[Vec<EcoString>] {
        &self.survey.references
    }

    pub fn execute(&self, data: &Data, budget: &Budget) -> Result<Output, Failure> {
        let output = Output { text: String::new(), lines: vec![0] };
        let mut writer = Writer { output, line: 0, texts: &self.survey.texts };
        let dot = if self.dialect == Dialect::ResourceSet { &gotmpl::Value::Nil } else { &data.0 };
        budget.run(&data.0, || self.program.execute_template_fmt(&mut writer, MAIN, dot))?;
        Ok(writer.output)
    }
}

impl From<TemplateError> for Failure {
    fn from(error: TemplateError) -> Self {
        match error {
            TemplateError::UndefinedFunction(name) => Self::Unknown(name.into()),
            TemplateError::Write | TemplateError::RangeIterLimit | TemplateError::RecursionLimit => Budget::exceeded(),
            error => Self::Invalid(eco_format!("the template fails: {error}")),
        }
    }
}

struct Writer<'a> {
    output: Output,
    line: u32,
    texts: &'a HashMap<usize, u32>,
}

impl fmt::Write for Writer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        budget::charge(text.len()).map_err(|_| fmt::Error)?;
        // The template's own text is written straight from its tree, so its address tells its line.
        let start = self.texts.get(&text.as_ptr().addr());
        self.line = start.copied().unwrap_or(self.line);
        for _ in text.matches('\n') {
            self.line += u32::from(start.is_some());
            self.output.lines.push(self.line);
        }
        self.output.text.push_str(text);
        Ok(())
    }
}
