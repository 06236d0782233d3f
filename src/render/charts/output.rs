//! What a chart renders, as objects that know their template, and the charts that took part.

use std::cell::LazyCell;
use std::sync::Arc;

use ecow::{EcoString, eco_format};
use foldhash::HashMap;
use parking_lot::Mutex;

use super::package::{Package, at_release};
use super::{ChartOutput, Release, at_version, subcharts, values};
use crate::helm::{self, File, Rendered, RenderedRelease};
use crate::kustomize::{Build, InputKind, Naming, SeenChart};
use crate::limits;
use crate::manifest::{self, Fault, Node, Object, Origin, Span};
use crate::render::Fingerprint;

/// Documents of one template whose names are compared with each object's. Names that are spelt out do not count.
const NAME_PATTERNS: usize = 100;

pub fn of(
    rendered: Rendered,
    package: &Package,
    release: &Release,
    given: helm::Release,
) -> Result<ChartOutput, Fault> {
    let (mut build, mut crds) = (charts(&rendered, package, release, given), Vec::new());
    let objects = |source: &str, file: &File, documents: Result<Vec<Node>, Fault>, found: &mut Vec<Object>| {
        let start = at_release(file.span, release.span);
        // The parser's own words could quote a Secret, and its lines are those of the output.
        let message = || eco_format!("`{source}` does not give valid Kubernetes objects");
        let invalid = |fault| Fault { span: start, message: message(), ..fault };
        let mut documents = documents.map_err(invalid)?;
        documents.retain(|document| !is_nameless(document));
        let listed = manifest::objects(&documents).map_err(invalid)?;
        // Objects that are no longer shared can be changed in place.
        drop(documents);
        let outline =
            || package.outlines.lock().entry(file.span).or_insert_with(|| TemplateOutline::of(file).into()).clone();
        let outline = file.has_lines.then(outline);
        for object in listed {
            let span = outline.as_ref().and_then(|it| it.line_of(&object)).map_or(start, |line| start.at_line(line));
            let mut object = Object::new(placed(object.node, span));
            object.provenance.origin = if file.has_lines { Origin::Template } else { Origin::Packaged };
            found.push(object);
        }
        if found.len() > limits::OWNER_OBJECTS {
            let message = eco_format!("the chart gives more than the limit of {} objects", limits::OWNER_OBJECTS);
            return Err(Fault::past_limit(start, message));
        }
        Ok(())
    };
    for (source, file) in &rendered.crds {
        objects(source, file, file.documents().map(|it| it.to_vec()), &mut crds)?;
    }
    for manifest in rendered.manifests {
        objects(&manifest.source, manifest.file, Ok(Vec::from_iter(manifest.node)), &mut build.objects)?;
    }
    let defaults = package.chart.with_subcharts().into_iter().map(|chart| &chart.defaults);
    build.secrets.inputs.extend(defaults.chain(given.defaults).chain([given.values]).cloned());
    build.secrets.derived = rendered.derived;
    Ok(ChartOutput { build, crds, ..ChartOutput::default() })
}

/// As the API server gets it, and all at one line.
fn placed(mut node: Node, span: Span) -> Node {
    node.visit_mut(&mut |node| {
        node.span = span;
        if let manifest::Value::Scalar(scalar) = &mut node.value {
            *scalar = scalar.as_yaml_1_1();
        }
    });
    node
}

/// A build without objects, which lists the chart and its dependencies that are switched on.
fn charts(rendered: &Rendered, package: &Package, release: &Release, given: helm::Release) -> Build {
    let mut build = Build::default();
    let seen = |name: EcoString, values| SeenChart { name, naming: Naming::default(), values, release: None };
    let rendered_release = Some(Arc::new(RenderedRelease::new(package.chart.clone(), given)));
    build.charts.push(SeenChart { release: rendered_release, ..seen(package.chart.metadata.name.clone(), None) });
    let all = LazyCell::new(|| {
        let mut all = values::as_helm_reads(given.defaults.unwrap_or(&package.chart.defaults));
        if all.span != at_release(all.span, release.span) {
            all = all.placed_at(release.span);
        }
        values::merge(&mut all, given.values);
        all
    });
    for subchart in &rendered.subcharts {
        let own = || subchart.keys.iter().try_fold(&*all, |node, key| node.get(key)).cloned();
        let own = (!subchart.chart.metadata.is_library).then(own).flatten().unwrap_or(Node::empty_map(release.span));
        let name = subcharts::called(&subchart.chart.metadata.name, &subchart.keys[subchart.keys.len() - 1]);
        let Some(dependency) = subchart.chart.stand_in.map(|number| &package.unseen[number]) else {
            build.charts.push(seen(name, Some(own)));
            continue;
        };
        let mut digest = Fingerprint::default();
        digest.texts([&subchart.values, dependency.repository.as_str(), release.name, release.namespace]);
        let span = at_release(dependency.span, release.span);
        let unseen = digest.unseen(InputKind::Chart, &name, dependency.reason.clone(), span);
        build.unseen.push(at_version(unseen, &dependency.version));
        build.unseen_values.push((name, own));
    }
    build
}

/// A hook may leave its name to the API server.
fn is_nameless(document: &Node) -> bool {
    document.at("metadata.name").is_none() && document.at("metadata.generateName").is_some()
}

pub type TemplateOutlines = Mutex<HashMap<Span, Arc<TemplateOutline>>>;

/// The documents of a template, as far as its text tells. Each is known by its kind and its name, and
/// stands at the line of its name, which sets it apart from its neighbours.
#[derive(Default)]
pub struct TemplateOutline {
    literal: HashMap<[String; 2], u32>,
    patterns: Vec<([String; 2], u32)>,
}

impl TemplateOutline {
    fn of(template: &File) -> Self {
        let (mut outline, mut kind) = (Self::default(), None);
        let value = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
        for (text, line) in template.text().lines().zip(1..) {
            kind = text.strip_prefix("kind:").map(value).or(kind);
            let Some(key) = text.strip_prefix("  name:").and_then(|name| Some([kind.take()?, value(name)])) else {
                continue;
            };
            if !key[1].contains("{{") {
                outline.literal.entry(key).or_insert(line);
            } else if outline.patterns.len() < NAME_PATTERNS {
                outline.patterns.push((key, line));
            }
        }
        outline
    }

    /// The line of the document that has the object's kind and spells out the most of its name.
    fn line_of(&self, object: &Object) -> Option<u32> {
        let likeness = |([_, name], _): &&([String; 2], u32)| {
            let literals = name.split("{{").map(|part| part.rsplit("}}").next().unwrap_or(part));
            literals.map(|literal| object.name().contains(literal).then_some(literal.len())).sum::<Option<usize>>()
        };
        let candidates = self.patterns.iter().rev().filter(|([kind, _], _)| kind == object.kind());
        let exact = self.literal.get(&[object.kind(), object.name()].map(String::from));
        exact.or_else(|| candidates.max_by_key(likeness).map(|(_, line)| line)).copied()
    }
}
