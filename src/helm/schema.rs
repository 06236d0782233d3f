//! `values.schema.json`. Nothing is loaded for it: a reference to another schema allows any value.

use std::sync::{Arc, OnceLock};

use boon::{Compiler, SchemaIndex, Schemas, ValidationError};
use ecow::{EcoString, eco_format};
use serde_json::Value as Json;

use super::File;
use crate::manifest::{Fault, Span};
use crate::meter::{self, cost};

const ADDRESS: &str = "file:///values.schema.json";

pub struct Schema {
    bytes: Arc<[u8]>,
    span: Span,
    compiled: OnceLock<Result<(Schemas, SchemaIndex), Fault>>,
}

struct Nothing;

impl boon::UrlLoader for Nothing {
    fn load(&self, _: &str) -> Result<Json, Box<dyn std::error::Error>> {
        Err("nothing is loaded".into())
    }
}

impl Schema {
    pub fn new(file: &File) -> Self {
        Self { bytes: file.bytes.clone(), span: file.span, compiled: OnceLock::new() }
    }

    /// The keys that lead to a value which does not fit. A string that `is_unknown` fits anywhere.
    pub fn misfit(&self, values: &Json, is_unknown: fn(&str) -> bool) -> Result<Option<Vec<EcoString>>, Fault> {
        let (schemas, index) = self.compiled.get_or_init(|| self.compile()).as_ref().map_err(Fault::clone)?;
        let Err(error) = schemas.validate(values, *index) else { return Ok(None) };
        let is_excused = |error: &ValidationError| {
            values.pointer(&error.instance_location.to_string()).and_then(Json::as_str).is_some_and(is_unknown)
        };
        let found = certain(&error, &is_excused).map(|error| error.instance_location.to_string());
        Ok(found.map(|pointer| {
            pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~").into()).collect()
        }))
    }

    fn compile(&self) -> Result<(Schemas, SchemaIndex), Fault> {
        meter::add(cost::REGEX + 4 * self.bytes.len());
        let invalid = |cause: String| {
            Fault::new(
                self.span,
                eco_format!("the chart's schema is not valid: {}", cause.lines().next().unwrap_or_default()),
            )
        };
        let mut schema = serde_json::from_slice(&self.bytes).map_err(|error| invalid(error.to_string()))?;
        cut_references(&mut schema);
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        compiler.use_loader(Box::new(Nothing));
        match compiler.add_resource(ADDRESS, schema).and_then(|()| compiler.compile(ADDRESS, &mut schemas)) {
            Ok(index) => Ok((schemas, index)),
            Err(error) => Err(invalid(error.to_string())),
        }
    }
}

/// The innermost failure that no unknown value may be the cause of.
fn certain<'a>(
    error: &'a ValidationError<'a, 'a>,
    is_excused: &impl Fn(&ValidationError) -> bool,
) -> Option<&'a ValidationError<'a, 'a>> {
    let mut causes = error.causes.iter().map(|cause| certain(cause, is_excused));
    match error.kind {
        _ if is_excused(error) => None,
        _ if error.causes.is_empty() => Some(error),
        boon::ErrorKind::AnyOf | boon::ErrorKind::OneOf(_) => causes.all(|cause| cause.is_some()).then_some(error),
        _ => causes.flatten().next(),
    }
}

fn cut_references(schema: &mut Json) {
    match schema {
        Json::Array(items) => items.iter_mut().for_each(cut_references),
        Json::Object(fields) => fields.retain(|key, value| {
            cut_references(value);
            match (key.as_str(), value.as_str()) {
                ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) => target.starts_with('#'),
                ("$schema", Some(draft)) => boon::Draft::from_url(draft).is_some(),
                _ => true,
            }
        }),
        _ => {}
    }
}
