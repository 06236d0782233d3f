//! What `helm template` prints, as objects that know their template.

use ecow::eco_format;

use super::Templated;
use super::package::{File, Package};
use crate::limits;
use crate::manifest::{self, Fault, Node, Object, Origin, Span};

const SOURCE: &str = "---\n# Source: ";

pub fn objects(output: &str, package: &Package) -> Result<Templated, Fault> {
    let mut templated = Templated::default();
    for part in format!("\n{output}").split(&format!("\n{SOURCE}")).skip(1) {
        let (shown, text) = part.split_once('\n').unwrap_or((part, ""));
        let file = package.find(shown);
        let start = file.map_or(package.span, |file| file.span);
        // The parser's own words could quote a Secret, and its lines are those of the output.
        let invalid = |_| Fault::new(start, eco_format!("`{shown}` does not give valid Kubernetes objects"));
        let documents = manifest::parse(&format!("{text}\n"), start).map_err(invalid)?;
        let is_crd = shown.split('/').skip(1).step_by(2).find(|name| *name != "charts") == Some("crds");
        let outline = file.filter(|file| file.has_lines).map(outline).unwrap_or_default();
        for object in documents.iter().filter(|document| !is_nameless(document)) {
            for object in manifest::objects(std::slice::from_ref(object)).map_err(invalid)? {
                let span = line_of(&object, &outline).map_or(start, |line| start.at_line(line));
                if is_crd { &mut templated.crds } else { &mut templated.objects }.push(placed(object, span));
            }
        }
        if templated.objects.len() + templated.crds.len() > limits::OWNER_OBJECTS {
            let message = eco_format!("the chart gives more than the limit of {} objects", limits::OWNER_OBJECTS);
            return Err(Fault::new(start, message));
        }
    }
    Ok(templated)
}

/// A hook may leave its name to the API server.
fn is_nameless(document: &Node) -> bool {
    document.at("metadata.name").is_none() && document.at("metadata.generateName").is_some()
}

fn placed(object: Object, span: Span) -> Object {
    let mut object = Object::new(object.node.into_yaml_1_1().placed_at(span));
    object.provenance.origin = Origin::Template;
    object
}

/// One document of a template, as far as its text tells.
struct Section {
    kind: String,
    name: String,
    /// Of its name, which sets it apart from its neighbours, else of its kind.
    line: u32,
}

fn outline(template: &File) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    let value = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
    for (text, line) in String::from_utf8_lossy(&template.bytes).lines().zip(1..) {
        if let Some(kind) = text.strip_prefix("kind:") {
            sections.push(Section { kind: value(kind), name: String::new(), line });
        } else if let Some(name) = text.strip_prefix("  name:")
            && let Some(section) = sections.last_mut().filter(|section| section.name.is_empty())
        {
            (section.name, section.line) = (value(name), line);
        }
    }
    sections
}

/// The line of the section that has the object's kind and spells out the most of its name.
fn line_of(object: &Object, outline: &[Section]) -> Option<u32> {
    let likeness = |section: &&Section| {
        let literals = section.name.split("{{").map(|part| part.rsplit("}}").next().unwrap_or(part));
        literals.map(|literal| object.name().contains(literal).then_some(literal.len())).sum::<Option<usize>>()
    };
    outline.iter().rev().filter(|section| section.kind == object.kind()).max_by_key(likeness).map(|it| it.line)
}
