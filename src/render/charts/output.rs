//! What a chart renders, as objects that know their template, and the charts that took part.

use std::cell::LazyCell;
use std::sync::Arc;

use ecow::{EcoString, eco_format};
use foldhash::HashMap;
use parking_lot::Mutex;

use super::package::{Package, at_release};
use super::values;
use super::{ChartOutput, Release, chart_unseen, subcharts};
use crate::helm::{self, File, Rendered, Replay};
use crate::kustomize::{Naming, SeenChart};
use crate::limits;
use crate::manifest::{self, Fault, Node, Object, Origin, Span};
use crate::render::Fingerprint;

/// Documents of one template whose names are compared with each object's. Names that are spelt out do not count.
const NAME_PATTERNS: usize = 100;

pub fn templated(
    rendered: Rendered,
    package: &Package,
    release: &Release,
    given: helm::Release,
) -> Result<ChartOutput, Fault> {
    let mut templated = ChartOutput::default();
    add_charts(&mut templated, &rendered, package, release, given);
    let objects = |source: &str, file: &File, documents: Result<Vec<Node>, Fault>, found: &mut Vec<Object>| {
        let start = at_release(file.span, release.span);
        // The parser's own words could quote a Secret, and its lines are those of the output.
        let invalid = |fault| Fault {
            span: start,
            message: eco_format!("`{source}` does not give valid Kubernetes objects"),
            ..fault
        };
        let mut documents = documents.map_err(invalid)?;
        documents.retain(|document| !is_nameless(document));
        let listed = manifest::objects(&documents).map_err(invalid)?;
        // Objects that are no longer shared can be changed in place.
        drop(documents);
        let outline = file.has_lines.then(|| package.outlines.of(file));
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
        objects(source, file, file.documents().map(|it| it.to_vec()), &mut templated.crds)?;
    }
    for manifest in rendered.manifests {
        objects(&manifest.source, manifest.file, Ok(Vec::from_iter(manifest.node)), &mut templated.objects)?;
    }
    let defaults = package.chart.family().into_iter().map(|chart| &chart.defaults);
    templated.secrets.inputs.extend(defaults.chain(given.defaults).chain([given.values]).cloned());
    templated.secrets.forms = rendered.forms;
    Ok(templated)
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

fn add_charts(
    templated: &mut ChartOutput,
    rendered: &Rendered,
    package: &Package,
    release: &Release,
    given: helm::Release,
) {
    let seen = |name: EcoString, values| SeenChart { name, naming: Naming::default(), values, replay: None };
    let replay = Some(Arc::new(Replay::new(package.chart.clone(), given)));
    templated.charts.push(SeenChart { replay, ..seen(package.chart.metadata.name.clone(), None) });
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
        let Some(absent) = subchart.chart.stand_in.map(|number| &package.absent[number]) else {
            templated.charts.push(seen(name, Some(own)));
            continue;
        };
        let mut digest = Fingerprint::default();
        digest.texts([&subchart.values, absent.repository.as_str(), release.name, release.namespace]);
        let span = at_release(absent.span, release.span);
        templated.unseen.push((chart_unseen(name, &absent.version, digest, absent.reason.clone(), span), own));
    }
}

/// A hook may leave its name to the API server.
fn is_nameless(document: &Node) -> bool {
    document.at("metadata.name").is_none() && document.at("metadata.generateName").is_some()
}

#[derive(Default)]
pub struct TemplateOutlines(Mutex<HashMap<Span, Arc<TemplateOutline>>>);

impl TemplateOutlines {
    fn of(&self, template: &File) -> Arc<TemplateOutline> {
        self.0.lock().entry(template.span).or_insert_with(|| Arc::new(TemplateOutline::of(template))).clone()
    }
}

/// The documents of a template, as far as its text tells. Each is known by its kind and its name, and
/// stands at the line of its name, which sets it apart from its neighbours.
#[derive(Default)]
struct TemplateOutline {
    literal: HashMap<[String; 2], u32>,
    patterns: Vec<([String; 2], u32)>,
}

impl TemplateOutline {
    fn of(template: &File) -> Self {
        let (mut outline, mut kind) = (Self::default(), None);
        let value = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
        for (text, line) in String::from_utf8_lossy(&template.bytes).lines().zip(1..) {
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
