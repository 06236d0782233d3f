//! One release of a chart: its values, what each template sees, and the order in which they run.

use std::cmp::Reverse;

use ecow::{EcoString, eco_format};

use super::capabilities::{KubeVersion, capabilities};
use super::chart::DIALECT;
use super::coalesce::Nulls;
use super::dependencies::{Instance, to_map};
use super::template::{self, Budget, ErrorKind, Executor, JsonStyle, Lookup, Map, MapType, Value, to_json_text};
use super::{Chart, Error, File, Manifest, Validation, manifests, metadata, upgrade};
use crate::limits;
use crate::manifest::Node;
use crate::snapshot::path;

#[derive(Clone, Copy)]
pub struct Release<'a> {
    pub name: &'a str,
    /// Empty for `default`.
    pub namespace: &'a str,
    pub values: &'a Node,
    /// Replaces the chart's `values.yaml`.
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
    pub derived: Vec<template::DerivedText>,
    pub has_looked_up: bool,
}

pub struct Subchart<'a> {
    pub chart: &'a Chart,
    /// The keys that lead to its values. The last is its alias or its name.
    pub keys: Vec<EcoString>,
    /// For a stand-in, all the values that it gets, as JSON.
    pub values: String,
}

/// `.Files` leaves out these and the templates.
const NOT_IN_FILES: [&str; 4] = ["Chart.yaml", "Chart.lock", "values.yaml", "values.schema.json"];

/// Helm's `renderable`: a template, with what it sees as `.`.
struct Renderable<'a> {
    name: EcoString,
    file: &'a File,
    base_path: EcoString,
    dot: Map,
}

impl Renderable<'_> {
    fn execute(&self, executor: &Executor) -> template::Result<String> {
        let names = Map::from_iter([("BasePath", self.base_path.clone().into()), ("Name", self.name.clone().into())]);
        self.dot.set(&"Template".into(), Value::Map(MapType::Values, names));
        let mut text = String::with_capacity(self.file.bytes.len());
        executor.execute(&self.name, &Value::Map(MapType::Values, self.dot.clone()), &mut text).map(|()| text)
    }

    /// The template's line for one of its output. Only a failure is worth a source map, so it runs once more.
    fn line_that_gives(&self, line: u32, executor: &mut Executor) -> Option<u32> {
        executor.marks = Some(Default::default());
        let (text, marks) = (self.execute(executor).ok()?, executor.marks.take()?.into_inner());
        let lines = self.file.template()?.as_ref().ok()?.lines_of(&text, &marks);
        lines.get(line as usize - 1).or(lines.last()).map(|line| line + 1)
    }
}

impl Chart {
    pub fn render<'a>(&'a self, release: Release) -> Result<Rendered<'a>, Error<'a>> {
        self.render_over(release, None)
    }

    /// As an upgrade, if the objects that are `installed` are given.
    pub fn render_over<'a>(&'a self, release: Release, installed: Option<&[Node]>) -> Result<Rendered<'a>, Error<'a>> {
        let version = self.check_installable(release)?;
        let budget = &Budget::default();
        let given = to_map(release.values);
        let top = Instance::new(self, release.defaults.unwrap_or(&self.defaults), &given, budget)?;
        let values = top.coalesced(&given, Nulls::Remove, budget)?;
        validate(&top, &values, release.validation)?;
        let range = metadata::text(&self.metadata.node, "kubeVersion");
        if !range.is_empty() && !metadata::is_in_range(&range, &version.normalized()) {
            return Err(Error::KubeVersion(range));
        }
        let mut collector = Collector {
            release: release_object(release, installed.is_some()),
            capabilities: capabilities(&version, release.api_versions),
            templates: Vec::new(),
            rendered: Rendered::default(),
            budget,
        };
        collector.add(&top, values, top.name, &[])?;
        let lookup =
            installed.map(|objects| move |query: [&str; 4]| upgrade::lookup(objects, release.namespace, query));
        collector.render(lookup.as_ref().map(|it| it as Lookup))
    }

    /// What Helm refuses before it looks at any value.
    fn check_installable(&self, release: Release) -> Result<KubeVersion, Error<'_>> {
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

fn release_object(release: Release, is_upgrade: bool) -> Value {
    Value::from(Map::from_iter([
        ("IsInstall", (!is_upgrade).into()),
        ("IsUpgrade", is_upgrade.into()),
        ("Name", release.name.into()),
        ("Namespace", if release.namespace.is_empty() { "default" } else { release.namespace }.into()),
        ("Revision", Value::Int(1 + i64::from(is_upgrade))),
        ("Service", "Helm".into()),
    ]))
}

fn validate(instance: &Instance, values: &Map, validation: Validation) -> Result<(), Error<'static>> {
    if let Some(schema) = &instance.chart.schema
        && let Some(keys) = schema.first_violation(values, validation).map_err(Error::Chart)?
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

/// Helm's `recAllTpls`: collects the templates of a chart and its subcharts.
struct Collector<'a, 'b> {
    release: Value,
    capabilities: Value,
    templates: Vec<Renderable<'a>>,
    rendered: Rendered<'a>,
    budget: &'b Budget,
}

impl<'a> Collector<'a, '_> {
    /// Adds the chart that Helm calls `path`, and gives what its templates see as `.`.
    fn add(&mut self, instance: &Instance<'a>, values: Map, path: &str, keys: &[EcoString]) -> template::Result<Map> {
        let chart = instance.chart;
        self.budget.steps(64 + 16 * chart.files.len())?;
        let name = |file: &File| EcoString::from([path, "/", &file.name].concat());
        self.rendered.crds.extend(chart.files.iter().filter(|file| file.is_crd()).map(|file| (name(file), file)));
        let subcharts = Map::default();
        for subchart in &instance.subcharts {
            let (own, keys) = (own_values(subchart, &values), [keys, std::slice::from_ref(subchart.name)].concat());
            let text =
                subchart.chart.stand_in.map(|_| to_json_text(&own.clone().into(), JsonStyle::Compact, self.budget));
            let values = text.transpose()?.unwrap_or_default();
            self.rendered.subcharts.push(Subchart { chart: subchart.chart, keys: keys.clone(), values });
            let dot = self.add(subchart, own, &format!("{path}/charts/{}", subchart.name), &keys)?;
            subcharts.set(subchart.name, dot.into());
        }
        let files = chart.files.iter().filter(|it| it.parsed.is_none() && !NOT_IN_FILES.contains(&it.name.as_str()));
        let files = files.map(|it| (it.name.clone(), Value::Bytes(it.bytes.clone())));
        let dot = Map::from_iter([
            ("Capabilities", self.capabilities.clone()),
            ("Chart", chart.metadata.to_value(instance.name, &instance.declared, keys.is_empty())),
            ("Files", Value::Map(MapType::Files, files.collect())),
            ("Release", self.release.clone()),
            ("Subcharts", subcharts.into()),
            ("Values", Value::Map(MapType::Values, values)),
        ]);
        let (base_path, is_library) = (eco_format!("{path}/templates"), chart.metadata.is_library);
        for file in chart.files.iter().filter(|it| it.parsed.is_some() && (is_partial(it) || !is_library)) {
            self.templates.push(Renderable { name: name(file), file, base_path: base_path.clone(), dot: dot.clone() });
        }
        Ok(dot)
    }

    fn render(self, lookup: Option<Lookup>) -> Result<Rendered<'a>, Error<'a>> {
        let Self { mut templates, mut rendered, budget, .. } = self;
        // Helm's `sortTemplates`: the deepest come first, so that a parent's definitions replace its subcharts'.
        templates.sort_by_cached_key(|it| Reverse((it.name.matches('/').count(), it.name.clone())));
        templates.dedup_by(|a, b| a.name == b.name);
        let call = |it: &Renderable<'a>, line| (it.name.clone(), it.file, line);
        let mut executor = Executor::new(*DIALECT, budget);
        executor.lookup = lookup;
        for (number, it) in templates.iter().enumerate() {
            match it.file.template() {
                Some(Ok(template)) => executor.add(&it.name, template, number),
                Some(Err(error)) => return Err(Error::Template(error.clone(), vec![call(it, error.trace[0].1)])),
                None => {}
            }
        }
        let (mut outputs, mut bytes) = (Vec::new(), 0);
        for it in templates.iter().filter(|it| !is_partial(it.file)) {
            let text = it.execute(&executor).map_err(|error| {
                let trace = error.trace.iter().map(|(number, line)| call(&templates[*number], *line)).collect();
                Error::Template(error, trace)
            })?;
            bytes += text.len() as u64;
            if bytes > limits::CHART_BYTES {
                let message = eco_format!("the chart gives more than the limit of {} MiB", limits::CHART_BYTES >> 20);
                return Err(Error::Template(template::Error::new(ErrorKind::Limit, message), vec![call(it, 1)]));
            }
            outputs.extend((!it.name.ends_with("NOTES.txt")).then(|| (it, Executor::without_no_value(text))));
        }
        (rendered.derived, rendered.has_looked_up) = (executor.derived.take(), executor.has_looked_up.get());
        outputs.sort_by_key(|(it, _)| &it.name);
        for (it, text) in outputs {
            let manifests = manifests::split(&it.name, it.file, text, budget);
            rendered.manifests.extend(manifests.map_err(|mut fault| {
                fault.span = it.file.line(it.line_that_gives(fault.span.line, &mut executor).unwrap_or(1));
                Error::Output(it.name.clone(), it.file, fault)
            })?);
        }
        Ok(rendered)
    }
}

fn is_partial(file: &File) -> bool {
    path::file_name(&file.name).starts_with('_')
}
