//! What a rendering took out of Secrets and put into them, for reports to mask.

use ecow::EcoString;
use foldhash::HashSet;

use crate::kustomize::SecretMarks;
use crate::manifest::{Node, Object, Span};

#[derive(Clone, Debug, Default)]
pub struct Secrets {
    /// What came out of a Secret into other objects.
    pub values: Vec<EcoString>,
    /// The scalars that one was substituted into.
    pub spans: Vec<Span>,
    /// Values and variables that may have gone into one of the rendering's Secrets.
    pub inputs: Vec<Node>,
    /// Texts, each with what substitution or a template made of it. Any may hold a secret that another owner put there.
    pub derived: Vec<(EcoString, EcoString)>,
}

impl Secrets {
    /// The mask searches text only for values this long, since shorter ones turn up by chance.
    pub const MIN_MATCHED_LENGTH: usize = 4;

    pub(super) fn new(SecretMarks { taken, inputs, derived }: SecretMarks, objects: &[Object]) -> Self {
        let mut secrets = Self { inputs, derived, ..Self::default() };
        for copied in &taken {
            copied.visit(&mut |node| {
                secrets.values.push(node.text().into());
                secrets.spans.push(node.span);
            });
        }
        secrets.note_names_with_short_values(objects);
        secrets
    }

    pub fn append(&mut self, other: Self) {
        self.values.extend(other.values);
        self.spans.extend(other.spans);
        self.inputs.extend(other.inputs);
        self.derived.extend(other.derived);
    }

    /// Reports print names on their own, so a name with a value too short to search for is masked whole.
    fn note_names_with_short_values(&mut self, objects: &[Object]) {
        let is_short = |(value, _): &(&EcoString, _)| (1..Self::MIN_MATCHED_LENGTH).contains(&value.len());
        let spans: HashSet<_> = self.values.iter().zip(&self.spans).filter(is_short).map(|(_, span)| *span).collect();
        for object in objects.iter().take_while(|_| !spans.is_empty()) {
            let name = object.node.at("metadata.name").filter(|name| name.text() != object.provenance.written_name);
            let names = name.into_iter().chain(object.node.at("metadata.namespace"));
            self.values.extend(names.filter(|name| spans.contains(&name.span)).map(|name| name.text().into()));
        }
    }
}
