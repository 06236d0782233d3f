//! `values.schema.json`. Helm downloads the schemas that it refers to; this never does.

use std::sync::{Arc, OnceLock};

use boon::{CompileError, Compiler, Format, SchemaIndex, Schemas, ValidationError};
use ecow::{EcoString, eco_format};
use foldhash::HashSet;
use regex::regex;
use serde_json::Value as Json;

use super::template::{Map, to_json};
use super::{File, schema_work};
use crate::manifest::{Fault, Span};
use crate::{go_regex, limits};

const ADDRESS: &str = "file:///values.schema.json";
/// boon checks a schema against its metaschema unless it is on this host, and compiling that is slower than any render.
const TRUSTED_ADDRESS: &str = "https://json-schema.org/chart/values.schema.json";

pub struct Schema {
    bytes: Arc<[u8]>,
    span: Span,
    compiled: OnceLock<Result<Compiled, Fault>>,
}

/// How a release's values are checked against the schemas of its charts.
#[derive(Clone, Copy)]
pub enum Validation {
    Skip,
    /// As by Helm without a network: a reference to another schema is an error.
    Offline,
    /// Such a reference allows any value. The function tells a placeholder for an unknown value, which fits anywhere.
    AsFarAsKnown(fn(&str) -> bool),
}

struct Compiled {
    schemas: Schemas,
    index: SchemaIndex,
    /// The first schema that it refers to, if its references had to be cut.
    missing_url: Option<String>,
}

struct NoDownloads;

impl boon::UrlLoader for NoDownloads {
    fn load(&self, url: &str) -> Result<Json, Box<dyn std::error::Error>> {
        if url.starts_with("urn:") { Ok(true.into()) } else { Err("nothing is loaded".into()) }
    }
}

/// Those that Helm's validator is laxer about, or alone knows. `url.Parse` takes nearly any text.
const FORMATS: [Format; 7] = [
    Format { name: "uri", func: |it| fits(it, has_scheme) },
    Format { name: "iri", func: |it| fits(it, has_scheme) },
    Format { name: "uri-reference", func: |_| Ok(()) },
    Format { name: "iri-reference", func: |_| Ok(()) },
    Format { name: "idn-hostname", func: |_| Ok(()) },
    Format { name: "idn-email", func: |_| Ok(()) },
    Format { name: "semver", func: |it| fits(it, |text| regex!(r"^[0-9]+\.[0-9]+\.[0-9]+([-+].+)?$").is_match(text)) },
];

fn fits(value: &Json, test: fn(&str) -> bool) -> Result<(), Box<dyn std::error::Error>> {
    if value.as_str().is_none_or(test) { Ok(()) } else { Err("it has another format".into()) }
}

fn has_scheme(text: &str) -> bool {
    regex!("^[A-Za-z][A-Za-z0-9+.-]*:").is_match(text)
}

/// Patterns are Go's. A `multipleOf` with a fraction goes, since boon divides in binary and Helm exactly.
fn as_go_reads(schema: &mut Json) {
    match schema {
        Json::Array(items) => items.iter_mut().for_each(as_go_reads),
        Json::Object(fields) => fields.retain(|key, value| {
            match (key.as_str(), &mut *value) {
                ("const" | "enum", _) => return true,
                ("pattern", Json::String(pattern)) => *pattern = go_regex::translated(pattern),
                ("patternProperties", Json::Object(schemas)) => {
                    let translated = |(pattern, schema): (String, _)| (go_regex::translated(&pattern), schema);
                    *schemas = std::mem::take(schemas).into_iter().map(translated).collect();
                }
                _ => {}
            }
            as_go_reads(value);
            key != "multipleOf" || value.as_f64().is_none_or(|it| it.fract() == 0.0)
        }),
        _ => {}
    }
}

impl Schema {
    pub fn new(file: &File) -> Self {
        Self { bytes: file.bytes.clone(), span: file.span, compiled: OnceLock::new() }
    }

    /// The keys that lead to a value which does not fit.
    pub fn first_violation(&self, values: &Map, validation: Validation) -> Result<Option<Vec<EcoString>>, Fault> {
        let compiled = || self.compiled.get_or_init(|| self.compile()).as_ref().map_err(Fault::clone);
        let is_unknown = match validation {
            Validation::Skip => return Ok(None),
            Validation::AsFarAsKnown(is_unknown) => is_unknown,
            Validation::Offline if let Some(url) = &compiled()?.missing_url => {
                let hint = "`--skip-schema-validation` renders without it";
                return Err(Fault::new(self.span, format!("the schema refers to {url}, which is not loaded; {hint}")));
            }
            Validation::Offline => |_: &str| false,
        };
        let (Compiled { schemas, index, .. }, values) = (compiled()?, &to_json(&values.clone().into()));
        let Err(error) = schemas.validate(values, *index) else { return Ok(None) };
        let is_excused = |error: &ValidationError| {
            values.pointer(&error.instance_location.to_string()).and_then(Json::as_str).is_some_and(is_unknown)
        };
        let found = certain_failure(&error, &is_excused).map(|error| error.instance_location.to_string());
        Ok(found.map(|pointer| {
            pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~").into()).collect()
        }))
    }

    fn compile(&self) -> Result<Compiled, Fault> {
        let invalid = |cause: String| {
            let first_line = cause.lines().next().unwrap_or_default();
            Fault::new(self.span, eco_format!("the chart's schema is not valid: {first_line}"))
        };
        let read = || {
            let mut schema = serde_json::from_slice(&self.bytes).map_err(|error| invalid(error.to_string()))?;
            if schema_work::is_too_much(&schema) {
                let (parts, levels) = (limits::SCHEMA_PARTS, limits::YAML_DEPTH);
                let message = eco_format!("the schema's references pass the limit of {parts} parts or {levels} levels");
                return Err(Fault::past_limit(self.span, message));
            }
            as_go_reads(&mut schema);
            Ok(schema)
        };
        let missing_url = match compile(read()?).map_err(|error| *error) {
            Ok(compiled) => return Ok(compiled),
            Err(CompileError::LoadUrlError { url, .. }) => Some(url),
            Err(_) => None,
        };
        let mut schema = read()?;
        // Go takes some patterns that this validator does not.
        loosen(&mut schema, if missing_url.is_some() { is_reference } else { |key, _| key == "pattern" });
        compile(schema).map(|compiled| Compiled { missing_url, ..compiled }).map_err(|error| invalid(error.to_string()))
    }
}

fn compile(schema: Json) -> Result<Compiled, Box<CompileError>> {
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    compiler.use_loader(Box::new(NoDownloads));
    FORMATS.into_iter().for_each(|format| compiler.register_format(format));
    let address = if is_plainly_valid(&schema) { TRUSTED_ADDRESS } else { ADDRESS };
    compiler.add_resource(address, schema)?;
    let index = compiler.compile(address, &mut schemas)?;
    Ok(Compiled { schemas, index, missing_url: None })
}

/// Whether each common keyword has a value that any draft takes, and no other schema is referred to by a relative path.
fn is_plainly_valid(schema: &Json) -> bool {
    const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];
    let is_type = |name: &Json| TYPES.contains(&name.as_str().unwrap_or_default());
    let is_set = |list: &Json, is_item: &dyn Fn(&Json) -> bool| {
        list.as_array().is_some_and(|items| items.iter().all(is_item) && HashSet::from_iter(items).len() == items.len())
    };
    let Some(keywords) = schema.as_object() else { return schema.is_boolean() };
    keywords.iter().all(|(keyword, value)| match keyword.as_str() {
        "properties" | "patternProperties" | "definitions" | "$defs" | "dependentSchemas" => {
            value.as_object().is_some_and(|schemas| schemas.values().all(is_plainly_valid))
        }
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => {
            value.as_array().is_some_and(|schemas| !schemas.is_empty() && schemas.iter().all(is_plainly_valid))
        }
        "items" | "additionalItems" | "additionalProperties" | "contains" | "propertyNames" => is_plainly_valid(value),
        "not" | "if" | "then" | "else" => is_plainly_valid(value),
        "type" => is_type(value) || (is_set(value, &is_type) && value[0].is_string()),
        "required" => is_set(value, &Json::is_string),
        "enum" => is_set(value, &|_| true) && value.get(0).is_some(),
        "examples" => value.is_array(),
        "$ref" => value.as_str().is_some_and(|target| target.starts_with('#')),
        "$id" | "$schema" | "$comment" | "title" | "description" | "pattern" | "format" => value.is_string(),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => value.is_number(),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => value.is_u64(),
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" => value.is_boolean(),
        _ => true,
    })
}

/// The innermost failure that a placeholder for an unknown value cannot explain.
fn certain_failure<'a>(
    error: &'a ValidationError<'a, 'a>,
    is_excused: &impl Fn(&ValidationError) -> bool,
) -> Option<&'a ValidationError<'a, 'a>> {
    let mut causes = error.causes.iter().map(|cause| certain_failure(cause, is_excused));
    match error.kind {
        _ if is_excused(error) => None,
        _ if error.causes.is_empty() => Some(error),
        boon::ErrorKind::AnyOf | boon::ErrorKind::OneOf(_) => causes.all(|cause| cause.is_some()).then_some(error),
        _ => causes.flatten().next(),
    }
}

fn is_reference(key: &str, text: &str) -> bool {
    match key {
        "$ref" | "$dynamicRef" | "$recursiveRef" => !text.starts_with('#'),
        _ => key == "$schema" && boon::Draft::from_url(text).is_none(),
    }
}

/// Removes each keyword with a string value for which `is_cut` is true.
fn loosen(schema: &mut Json, is_cut: fn(&str, &str) -> bool) {
    match schema {
        Json::Array(items) => items.iter_mut().for_each(|item| loosen(item, is_cut)),
        Json::Object(fields) => fields.retain(|key, value| {
            loosen(value, is_cut);
            !value.as_str().is_some_and(|text| is_cut(key, text))
        }),
        _ => {}
    }
}
