//! One release of a chart: its values, what each template sees, and the order in which they run.

use std::cmp::Reverse;

use ecow::{EcoString, eco_format};

use super::capabilities::{KubeVersion, capabilities};
use super::chart::DIALECT;
use super::coalesce::Nulls;
use super::dependencies::{Instance, to_map};
use super::template::{self, Budget, ErrorKind, Machine, Map, MapType, Value};
use super::{Chart, Error, File, Manifest, Validation, manifests, metadata};
use crate::limits;
use crate::manifest::Node;
use crate::snapshot::path;

#[derive(Clone, Copy)]
pub struct Release<'a> {
    pub name: &'a str,
    /// Empty for `default`.
    pub namespace: &'a str,
    pub values: &'a Node,
    /// In the place of the chart's own.
    pub defaults: Option<&'a Node>,
    /// Empty for Helm's default.
    pub kube_version: &'a str,
    /// Besides those that are built in.
    pub api_versions: &'a [&'a str],
    pub validation: Validation,
}

#[derive(Default)]
pub struct Rendered<'a> {
    /// By the names of their templates.
    pub manifests: Vec<Manifest<'a>>,
    /// The files in `crds/`, each with Helm's name for it.
    pub crds: Vec<(EcoString, &'a File)>,
    /// Those that are switched on, parents first.
    pub subcharts: Vec<Subchart<'a>>,
    pub forms: Vec<template::Form>,
}

pub struct Subchart<'a> {
    pub chart: &'a Chart,
    /// The keys that lead to its values. The last is its alias or its name.
    pub keys: Vec<EcoString>,
    /// For a stand-in, all the values that it gets, as JSON.
    pub values: String,
}

/// A template of the release.
struct Job<'a> {
    name: EcoString,
    file: &'a File,
    base_path: EcoString,
    dot: Map,
}

impl Chart {
    pub fn render<'a>(&'a self, release: Release) -> Result<Rendered<'a>, Error<'a>> {
        let version = self.admit(release)?;
        let budget = &Budget::default();
        let given = to_map(release.values);
        let top = Instance::new(self, release.defaults.unwrap_or(&self.defaults), &given, budget)?;
        let values = top.coalesced(&given, Nulls::Remove, budget)?;
        validate(&top, &values, release.validation)?;
        let range = metadata::text(&self.metadata.node, "kubeVersion");
        if !range.is_empty() && !metadata::is_in_range(&range, &version.normalized()) {
            return Err(Error::KubeVersion(range));
        }
        let mut survey = Survey {
            release: release.to_value(),
            capabilities: capabilities(&version, release.api_versions),
            jobs: Vec::new(),
            rendered: Rendered::default(),
            budget,
        };
        survey.add(&top, values, top.name, &[])?;
        let manifests = run(survey.jobs, budget, &mut survey.rendered.forms)?;
        Ok(Rendered { manifests, ..survey.rendered })
    }

    /// What Helm refuses before it looks at any value.
    fn admit(&self, release: Release) -> Result<KubeVersion, Error<'_>> {
        let is_label = |label: &str| {
            let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
            !label.is_empty() && !label.starts_with('-') && !label.ends_with('-') && label.bytes().all(is_allowed)
        };
        let is_present = |name| self.subcharts.iter().any(|it| it.metadata.name == name);
        if self.metadata.is_library {
            Err(Error::Library)
        } else if let Some(missing) = self.metadata.dependencies().iter().find(|it| !is_present(it.name.as_str())) {
            Err(Error::MissingDependency(missing.name.clone()))
        } else if release.name.len() > 53 || !release.name.split('.').all(is_label) {
            Err(Error::ReleaseName)
        } else {
            KubeVersion::parse(release.kube_version).ok_or(Error::BadKubeVersion)
        }
    }
}

impl Release<'_> {
    fn to_value(self) -> Value {
        let fields = [
            ("IsInstall", true.into()),
            ("IsUpgrade", false.into()),
            ("Name", self.name.into()),
            ("Namespace", if self.namespace.is_empty() { "default" } else { self.namespace }.into()),
            ("Revision", Value::Int(1)),
            ("Service", "Helm".into()),
        ];
        Map::from_iter(fields).into()
    }
}

fn validate(instance: &Instance, values: &Map, validation: Validation) -> Result<(), Error<'static>> {
    if let Some(schema) = &instance.chart.schema
        && let Some(keys) = schema.misfit(values, validation).map_err(Error::Chart)?
    {
        return Err(Error::Schema(keys));
    }
    instance.subcharts.iter().try_for_each(|it| match validate(it, &own_values(it, values), validation) {
        Err(Error::Schema(keys)) => Err(Error::Schema([vec![it.name.clone()], keys].concat())),
        other => other,
    })
}

fn own_values(subchart: &Instance, parent: &Map) -> Map {
    parent.get(subchart.name).and_then(|values| values.as_map().cloned()).unwrap_or_default()
}

struct Survey<'a, 'b> {
    release: Value,
    capabilities: Value,
    jobs: Vec<Job<'a>>,
    rendered: Rendered<'a>,
    budget: &'b Budget,
}

impl<'a> Survey<'a, '_> {
    /// Adds the chart that Helm calls `path`, and gives what its templates see as `.`.
    fn add(&mut self, instance: &Instance<'a>, values: Map, path: &str, keys: &[EcoString]) -> template::Result<Map> {
        let chart = instance.chart;
        self.budget.steps(64 + 16 * chart.files.len())?;
        let name = |file: &File| EcoString::from([path, "/", &file.name].concat());
        self.rendered.crds.extend(chart.files.iter().filter(|file| file.is_crd()).map(|file| (name(file), file)));
        let subcharts = Map::default();
        for subchart in &instance.subcharts {
            let (own, keys) = (own_values(subchart, &values), [keys, std::slice::from_ref(subchart.name)].concat());
            let text = subchart.chart.stand_in.map(|_| template::to_json_text(&own.clone().into(), self.budget));
            let values = text.transpose()?.unwrap_or_default();
            self.rendered.subcharts.push(Subchart { chart: subchart.chart, keys: keys.clone(), values });
            subcharts.set(
                subchart.name,
                self.add(subchart, own, &format!("{path}/charts/{}", subchart.name), &keys)?.into(),
            );
        }
        let is_helms_own = |file: &File| {
            file.parsed.is_some()
                || matches!(file.name.as_str(), "Chart.yaml" | "Chart.lock" | "values.yaml" | "values.schema.json")
        };
        let files = chart
            .files
            .iter()
            .filter(|it| !is_helms_own(it))
            .map(|it| (it.name.clone(), Value::Bytes(it.bytes.clone())));
        let dot = Map::from_iter([
            ("Capabilities", self.capabilities.clone()),
            ("Chart", chart.metadata.to_value(instance.name, &instance.declared, keys.is_empty())),
            ("Files", Value::Map(MapType::Files, files.collect())),
            ("Release", self.release.clone()),
            ("Subcharts", subcharts.into()),
            ("Values", Value::Map(MapType::Values, values)),
        ]);
        let base_path = eco_format!("{path}/templates");
        for file in
            chart.files.iter().filter(|it| it.parsed.is_some() && (is_partial(it) || !chart.metadata.is_library))
        {
            self.jobs.push(Job { name: name(file), file, base_path: base_path.clone(), dot: dot.clone() });
        }
        Ok(dot)
    }
}

fn is_partial(file: &File) -> bool {
    path::file_name(&file.name).starts_with('_')
}

fn run<'a>(
    mut jobs: Vec<Job<'a>>,
    budget: &Budget,
    forms: &mut Vec<template::Form>,
) -> Result<Vec<Manifest<'a>>, Error<'a>> {
    // The deepest come first, so that a parent's definitions replace its subcharts'.
    jobs.sort_by_cached_key(|job| Reverse((memchr::memchr_iter(b'/', job.name.as_bytes()).count(), job.name.clone())));
    jobs.dedup_by(|a, b| a.name == b.name);
    let call = |job: &Job<'a>, line| (job.name.clone(), job.file, line);
    let mut machine = Machine::new(*DIALECT, budget);
    for (number, job) in jobs.iter().enumerate() {
        match job.file.template() {
            Some(Ok(template)) => machine.add(&job.name, template, number),
            Some(Err(error)) => return Err(Error::Template(error.clone(), vec![call(job, error.trace[0].1)])),
            None => {}
        }
    }
    let (mut outputs, mut bytes) = (Vec::new(), 0);
    for job in jobs.iter().filter(|job| !is_partial(job.file)) {
        let template = Map::from_iter([("BasePath", job.base_path.clone().into()), ("Name", job.name.clone().into())]);
        job.dot.set(&"Template".into(), Value::Map(MapType::Values, template));
        let mut text = String::with_capacity(job.file.bytes.len() / 2);
        machine.execute(&job.name, &Value::Map(MapType::Values, job.dot.clone()), &mut text).map_err(|error| {
            let trace = error.trace.iter().map(|(number, line)| call(&jobs[*number], *line)).collect();
            Error::Template(error, trace)
        })?;
        bytes += text.len() as u64;
        if bytes > limits::CHART_BYTES {
            let message = eco_format!("the chart gives more than the limit of {} MiB", limits::CHART_BYTES >> 20);
            return Err(Error::Template(template::Error::new(ErrorKind::Limit, message), vec![call(job, 1)]));
        }
        outputs.extend((!job.name.ends_with("NOTES.txt")).then(|| (job, Machine::without_no_value(text))));
    }
    *forms = machine.forms.take();
    outputs.sort_by_key(|(job, _)| &job.name);
    let mut found = Vec::new();
    for (job, text) in outputs {
        let manifests = manifests::split(&job.name, job.file, text, budget);
        found.extend(manifests.map_err(|fault| Error::Output(job.name.clone(), job.file, fault))?);
    }
    Ok(found)
}
