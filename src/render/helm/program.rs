//! One run of `helm template`, on a private copy of the chart and with no way out of it.

use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value as Json;

use super::package::Package;
use super::steady::steadied;
use super::values::{self, Digest};
use super::{Release, capabilities};
use crate::manifest::{Node, Value};
use crate::process::{Error, Sandbox};
use crate::render::is_symbolic;
use crate::snapshot::path;
use crate::{limits, meter};

pub struct Call<'a> {
    package: &'a Package,
    arguments: Vec<String>,
    values: &'a Node,
}

impl<'a> Call<'a> {
    pub fn new(package: &'a Package, release: &Release, values: &'a Node) -> Self {
        let options = [("namespace", release.namespace), ("kube-version", release.kube_version)];
        let assumed = release.api_versions.is_empty().then(|| capabilities::assumed(package));
        let apis = release.api_versions.iter().copied().chain(assumed.into_iter().flatten());
        let options = options.into_iter().chain(apis.map(|api| ("api-versions", api)));
        let options = options.filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("--{name}={value}"));
        let fixed = ["--include-crds", "--values=values.json", "--", release.name, "./chart"].map(String::from);
        Self { package, arguments: options.chain(fixed).collect(), values }
    }

    /// Calls with equal keys print the same.
    pub fn key(&self) -> impl Hash {
        let files: Vec<_> = self.package.files.iter().map(|(name, file)| (name, &file.bytes)).collect();
        (&self.arguments, Digest::of([self.values]).finish(), files)
    }

    pub fn run(&self) -> Result<Arc<str>, Error> {
        let seconds = limits::given(limits::MAX_SECONDS).unwrap_or(limits::HELM_SECONDS);
        let sandbox = Sandbox::new("helm", Duration::from_secs(seconds), 2 * limits::CHART_BYTES)?;
        // A value that only the cluster can fill in would fail a schema that the real one passes.
        let is_checkable = !values::strings(self.values).iter().any(|text| is_symbolic(text));
        for (name, file) in &self.package.files {
            let bytes = match path::file_name(name) {
                "values.schema.json" if !(is_checkable && is_self_contained(&file.bytes)) => continue,
                "values.yaml" => steadied(&file.bytes, false),
                _ if name.split('/').any(|part| part == "templates") => steadied(&file.bytes, true),
                _ => (*file.bytes).into(),
            };
            sandbox.write(&path::child("chart", name), &bytes)?;
        }
        let mut values = self.values.clone();
        values.visit_mut(&mut |node| {
            if let Value::Scalar(scalar) = &mut node.value {
                scalar.text = String::from_utf8_lossy(&steadied(scalar.text.as_bytes(), false)).into();
            }
        });
        let values = values.to_json().to_string();
        sandbox.write("values.json", values.as_bytes())?;

        let mut command = sandbox.command(&[]);
        for name in ["KUBECONFIG", "HELM_PLUGINS", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
            command.env(name, sandbox.path().join("none"));
        }
        command.env("GOMEMLIMIT", (limits::PROGRAM_MEMORY * 3 / 4).to_string()).env("TZ", "UTC");
        let output = sandbox.run(command.arg("template").args(&self.arguments));
        if matches!(output, Err(Error::TooSlow(_) | Error::TooHungry | Error::TooLarge(_))) {
            meter::add_runaway();
        }
        Ok(String::from_utf8_lossy(&output?).into())
    }
}

/// Whether Helm can apply a schema without loading another from the network or the disk.
fn is_self_contained(schema: &[u8]) -> bool {
    serde_json::from_slice(schema).is_ok_and(|schema| stays_inside(&schema))
}

fn stays_inside(schema: &Json) -> bool {
    const DRAFTS: [&str; 6] = ["", "draft-04/", "draft-06/", "draft-07/", "draft/2019-09/", "draft/2020-12/"];
    match schema {
        Json::Array(items) => items.iter().all(stays_inside),
        Json::Object(fields) => fields.iter().all(|(key, value)| match (key.as_str(), value.as_str()) {
            ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) => target.starts_with('#'),
            ("$schema", Some(url)) => {
                let draft = url.trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('#');
                DRAFTS.iter().any(|known| draft == format!("json-schema.org/{known}schema"))
            }
            _ => stays_inside(value),
        }),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schema_that_refers_to_another_is_left_out() {
        assert!(is_self_contained(br##"{"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/a"}"##));
        for schema in [r#"{"a": [{"\u0024ref": "other.json"}]}"#, r#"{"$schema": "https://example.com/s"}"#, "{"] {
            assert!(!is_self_contained(schema.as_bytes()), "{schema}");
        }
    }
}
