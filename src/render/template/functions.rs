//! The function library. Whatever is random, reads the clock or changes a value in place is left out.

use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gotmpl::{FuncMap, Result, Template, TemplateError, Value, ValueFunc};
use sha2::{Digest, Sha256};

use super::budget::{self, STEP, charge, charge_for};
use super::instrument::{CHARGE_FORMAT, CHARGE_STEPS, CHARGE_VALUE};
use super::value::{Arguments, from_node, printed, to_json};
use super::{Dialect, collections, text};
use crate::basics::hex;
use crate::manifest::{self, Node, Span};

pub type Function = fn(Arguments) -> Result<Value>;
/// Each function, under its names with spaces between them.
pub type Table = &'static [(&'static str, Function)];

const GENERAL: Table = &[
    ("default", |it| Ok(it.rest(1).first().filter(|given| given.is_truthy()).unwrap_or(it.any(0)?).clone())),
    ("empty", |it| Ok(Value::Bool(!it.any(0)?.is_truthy()))),
    ("coalesce", |it| Ok(it.0.iter().find(|value| value.is_truthy()).cloned().unwrap_or(Value::Nil))),
    ("all", |it| Ok(Value::Bool(it.0.iter().all(Value::is_truthy)))),
    ("any", |it| Ok(Value::Bool(it.0.iter().any(Value::is_truthy)))),
    ("ternary", |it| it.any(usize::from(!it.any(2)?.is_truthy())).cloned()),
    ("fail", |it| Err(TemplateError::Exec(it.text(0)?.into()))),
    ("deepEqual", |it| Ok(Value::Bool(it.whole(0)? == it.whole(1)?))),
    ("deepCopy", |it| it.any(0).cloned()),
    ("kindOf", |it| Ok(kind(it.any(0)?).into())),
    ("kindIs", |it| Ok(Value::Bool(kind(it.any(1)?) == it.text(0)?))),
    ("toString", |it| printed(it.any(0)?).map(Value::from)),
    ("int int64 atoi", |it| it.int(0).map(Value::Int)),
    ("add", |it| fold(it, i64::checked_add)),
    ("add1", |it| Ok(Value::Int(it.int(0)?.wrapping_add(1)))),
    ("sub", |it| fold(it, i64::checked_sub)),
    ("mul", |it| fold(it, i64::checked_mul)),
    ("div", |it| fold(it, i64::checked_div)),
    ("mod", |it| fold(it, i64::checked_rem)),
    ("max", |it| fold(it, |a, b| Some(a.max(b)))),
    ("min", |it| fold(it, |a, b| Some(a.min(b)))),
    ("toJson toRawJson mustToJson", |it| Ok(to_json(it.whole(0)?).to_string().into())),
    ("toPrettyJson", |it| Ok(format!("{:#}", to_json(it.whole(0)?)).into())),
    ("fromJson mustFromJson fromYaml fromYamlArray", from_yaml),
    ("b64enc", |it| Ok(STANDARD.encode(it.text(0)?).into())),
    ("b64dec", |it| Ok((*String::from_utf8_lossy(&STANDARD.decode(it.text(0)?).unwrap_or_default())).into())),
    ("sha256sum", |it| Ok(hex(&Sha256::digest(it.text(0)?)).into())),
];

const APPLICATION_SET: Table = &[
    ("toYaml", |it| Ok(to_yaml(it)?.trim_end_matches('\n').into())),
    ("normalize", |it| Ok(text::dns_name(it.text(0)?).into())),
    ("slugify", |it| {
        let last = it.0.len().saturating_sub(1);
        let keeps_words = last < 2 || it.any(1)?.is_truthy();
        text::slug(&text::dns_name(it.text(last)?), if last == 0 { 50 } else { it.count(0)? }, keeps_words)
    }),
    ("index", collections::index),
];

const RESOURCE_SET: Table =
    &[("toYaml mustToYaml", |it| to_yaml(it).map(Value::from)), ("slugify", |it| text::slug(it.text(0)?, 63, true))];

/// An empty template that knows the dialect's functions.
pub fn library(dialect: Dialect) -> Template {
    static FOR_APPLICATIONS: LazyLock<Template> = LazyLock::new(|| with(APPLICATION_SET));
    static FOR_RESOURCES: LazyLock<Template> =
        LazyLock::new(|| with(RESOURCE_SET).func("inputs", |_| Ok(budget::data())));
    Template::clone(if dialect == Dialect::ResourceSet { &FOR_RESOURCES } else { &FOR_APPLICATIONS })
}

fn with(own: Table) -> Template {
    let mut functions = FuncMap::new();
    for &(names, function) in [GENERAL, text::FUNCTIONS, collections::FUNCTIONS, own].into_iter().flatten() {
        let charged: ValueFunc = Arc::new(move |arguments| {
            charge(arguments.iter().map(|argument| STEP + argument.len().unwrap_or(0)).sum())?;
            function(Arguments(arguments)).and_then(|result| charge_for(&result).map(|()| result))
        });
        functions.extend(names.split(' ').map(|name| (name.to_owned(), charged.clone())));
    }
    Template::new("")
        .funcs(functions)
        .func(CHARGE_STEPS, |it| charge(Arguments(it).count(0)? * STEP).map(|()| "".into()))
        .func(CHARGE_VALUE, |it| Arguments(it).whole(0).cloned())
        .func(CHARGE_FORMAT, |it| charge_format(Arguments(it)))
}

/// Padding is paid for in advance. A verb that picks its argument or its width could repeat without bound.
fn charge_format(arguments: Arguments) -> Result<Value> {
    for verb in arguments.text(0)?.split('%').skip(1) {
        let options = verb.split(|c: char| !c.is_ascii_digit() && !"+-# .[]*".contains(c)).next().unwrap_or_default();
        if options.contains(['[', '*']) {
            return Err(TemplateError::UndefinedFunction("printf".into()));
        }
        options.split(|c: char| !c.is_ascii_digit()).try_for_each(|width| charge(width.parse().unwrap_or(STEP)))?;
    }
    arguments.whole(0).cloned()
}

fn fold(arguments: Arguments, combine: fn(i64, i64) -> Option<i64>) -> Result<Value> {
    let step = |sum, position| {
        combine(sum, arguments.int(position)?).ok_or_else(|| TemplateError::Exec("overflow or division by zero".into()))
    };
    (1..arguments.0.len()).try_fold(arguments.int(0)?, step).map(Value::Int)
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Nil | Value::Function(_) => "invalid",
        Value::Bool(_) => "bool",
        // Numbers reach the controllers as JSON.
        Value::Int(_) | Value::Uint(_) | Value::Float(_) => "float64",
        Value::String(_) => "string",
        Value::List(_) => "slice",
        Value::Map(_) => "map",
    }
}

fn to_yaml(arguments: Arguments) -> Result<String> {
    let mut text = String::new();
    manifest::to_yaml(&Node::from_json(&to_json(arguments.whole(0)?), Span::start_of("")), &mut text);
    Ok(text)
}

fn from_yaml(arguments: Arguments) -> Result<Value> {
    let documents = manifest::parse(arguments.text(0)?, Span::start_of(""));
    let documents = documents.map_err(|fault| TemplateError::Exec(fault.message.into()))?;
    Ok(documents.first().map_or(Value::Nil, |document| from_node(&document.clone().into_yaml_1_1())))
}
