//! What `helm template` prints, as objects that know their template.

use std::cell::LazyCell;

use ecow::eco_format;
use foldhash::HashMap;

use super::package::{File, Package};
use super::{Release, Templated, absent, roll_call};
use crate::limits;
use crate::manifest::{self, Fault, Node, Object, Origin};

const SOURCE: &str = "---\n# Source: ";
/// Documents of one template whose names are compared with each object's. Names that are spelt out do not count.
const NAME_PATTERNS: usize = 100;

pub fn objects(output: &str, package: &Package, release: &Release, values: &Node) -> Result<Templated, Fault> {
    let mut templated = Templated { charts: roll_call::silent(package), ..Templated::default() };
    let mut outlines = HashMap::default();
    let values = LazyCell::new(|| package.over_defaults(values));
    let mut rest = output.find(SOURCE).map_or("", |start| &output[start..]);
    while let Some((shown, text)) = rest.strip_prefix(SOURCE).and_then(|rest| rest.split_once('\n')) {
        let file = package.find(shown);
        let is_crd = shown.split('/').skip(1).step_by(2).find(|name| *name != "charts") == Some("crds");
        // A file of `crds/` is printed as it is, and may itself have come out of `helm template`.
        let copied =
            file.filter(|file| is_crd && text.as_bytes().starts_with(&file.bytes)).map_or(0, |it| it.bytes.len());
        let next = text.get(copied..).and_then(|text| text.find(&format!("\n{SOURCE}")));
        let text = text.split_at(next.map_or(text.len(), |next| copied + next + 1));
        rest = text.1;
        if absent::is_stand_in(shown)
            && let Some(unseen) = absent::unseen(shown, text.0, package, release, &values)
        {
            templated.unseen.push(unseen);
            continue;
        }
        if roll_call::is_answer(shown, text.0) {
            templated.charts.extend(roll_call::answered(shown, package, &values));
            continue;
        }

        let start = file.map_or(package.span, |file| file.span);
        // The parser's own words could quote a Secret, and its lines are those of the output.
        let invalid = |_| Fault::new(start, eco_format!("`{shown}` does not give valid Kubernetes objects"));
        let mut documents = manifest::parse(text.0, start).map_err(invalid)?;
        documents.retain(|document| !is_nameless(document));
        let outline =
            file.filter(|it| it.has_lines).map(|it| &*outlines.entry(shown).or_insert_with(|| Outline::of(it)));
        for object in manifest::objects(&documents).map_err(invalid)? {
            let span = outline.and_then(|outline| outline.line_of(&object)).map_or(start, |line| start.at_line(line));
            let mut object = Object::new(object.node.into_yaml_1_1().placed_at(span));
            object.provenance.origin = if outline.is_some() { Origin::Template } else { Origin::Packaged };
            if is_crd { &mut templated.crds } else { &mut templated.objects }.push(object);
        }
        if templated.objects.len() + templated.crds.len() > limits::OWNER_OBJECTS {
            let message = eco_format!("the chart gives more than the limit of {} objects", limits::OWNER_OBJECTS);
            return Err(Fault::past_limit(start, message));
        }
    }
    Ok(templated)
}

/// A hook may leave its name to the API server.
fn is_nameless(document: &Node) -> bool {
    document.at("metadata.name").is_none() && document.at("metadata.generateName").is_some()
}

/// The documents of a template, as far as its text tells. Each is known by its kind and its name, and
/// stands at the line of its name, which sets it apart from its neighbours.
#[derive(Default)]
struct Outline {
    spelt_out: HashMap<[String; 2], u32>,
    patterns: Vec<([String; 2], u32)>,
}

impl Outline {
    fn of(template: &File) -> Self {
        let (mut outline, mut kind) = (Self::default(), None);
        let value = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
        for (text, line) in String::from_utf8_lossy(&template.bytes).lines().zip(1..) {
            kind = text.strip_prefix("kind:").map(value).or(kind);
            let Some(key) = text.strip_prefix("  name:").and_then(|name| Some([kind.take()?, value(name)])) else {
                continue;
            };
            if !key[1].contains("{{") {
                outline.spelt_out.entry(key).or_insert(line);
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
        let exact = self.spelt_out.get(&[object.kind(), object.name()].map(String::from));
        exact.or_else(|| candidates.max_by_key(likeness).map(|(_, line)| line)).copied()
    }
}
