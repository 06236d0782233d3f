//! A Kubernetes object, and the lines that made it what it is.

use ecow::{EcoString, EcoVec};

use super::{Fault, Node, ObjectId, Span};

#[derive(Clone, Debug)]
pub struct Object {
    pub node: Node,
    pub provenance: Provenance,
}

/// What blame needs in order to lead from an object to a changed line.
#[derive(Clone, Debug, Hash)]
pub struct Provenance {
    /// The start of its manifest: a document, a generator's entry, a template.
    pub document: Span,
    /// Its name in that manifest.
    pub written_name: EcoString,
    /// The entries (`resources`, `components`) through which it came into the build, innermost first.
    pub included_by: EcoVec<Span>,
    /// Each line that set or changed its kind, name or namespace, in order, its manifest's included.
    pub named_by: EcoVec<Span>,
    pub origin: Origin,
    /// Its owner is known to substitute nothing, so `${NAME}` in it is only text.
    pub is_literal: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A document of its own.
    Document,
    /// An entry of a ConfigMap or Secret generator. The hash that ends the name may be empty.
    Generator { hash: EcoString },
    /// A template, which may stand for any number of objects.
    Template,
    /// A template inside an archive or a download. Its `document` is whatever brings that in.
    Packaged,
}

impl Origin {
    pub fn is_templated(&self) -> bool {
        matches!(self, Self::Template | Self::Packaged)
    }
}

impl Object {
    /// The object that `node` is the manifest of.
    pub fn new(node: Node) -> Self {
        let identity = ["kind", "metadata.name", "metadata.namespace"];
        let provenance = Provenance {
            document: node.span,
            written_name: node.text_at("metadata.name").into(),
            included_by: EcoVec::new(),
            named_by: identity.iter().filter_map(|path| node.at(path)).map(|field| field.span).collect(),
            origin: Origin::Document,
            is_literal: false,
        };
        Self { node, provenance }
    }

    pub fn api_version(&self) -> &str {
        self.node.get("apiVersion").map_or("", Node::text)
    }

    pub fn group(&self) -> &str {
        let api_version = self.api_version();
        &api_version[..api_version.bytes().position(|byte| byte == b'/').unwrap_or(0)]
    }

    pub fn version(&self) -> &str {
        self.api_version().rsplit('/').next().unwrap_or_default()
    }

    pub fn kind(&self) -> &str {
        self.node.get("kind").map_or("", Node::text)
    }

    pub fn name(&self) -> &str {
        self.metadata("name").map_or("", Node::text)
    }

    pub fn namespace(&self) -> &str {
        self.metadata("namespace").map_or("", Node::text)
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.group() == group
    }

    /// The id as the manifest has it, before any regard for the kind's scope.
    pub fn id(&self) -> ObjectId {
        ObjectId::new(self.group(), self.kind(), self.namespace(), self.name())
    }

    pub fn annotation(&self, key: &str) -> Option<&Node> {
        self.metadata("annotations")?.get(key)
    }

    pub fn label(&self, key: &str) -> Option<&Node> {
        self.metadata("labels")?.get(key)
    }

    fn metadata(&self, key: &str) -> Option<&Node> {
        self.node.get("metadata")?.get(key)
    }
}

/// The objects in `documents`: empty ones vanish, and Lists are flattened.
pub fn objects(documents: &[Node]) -> Result<Vec<Object>, Fault> {
    let mut found = Vec::with_capacity(documents.len());
    documents.iter().try_for_each(|document| collect(document, &mut found))?;
    Ok(found)
}

fn collect(node: &Node, found: &mut Vec<Object>) -> Result<(), Fault> {
    let refuse = |lack: &str| Err(Fault::new(node.span, format!("this is not a Kubernetes object: {lack}")));
    let kind = node.text_at("kind");
    if node.is_null() || (node.is_map() && node.fields().is_empty()) {
        Ok(())
    } else if !node.is_map() {
        refuse("it is not a mapping")
    } else if kind.is_empty() {
        refuse("it has no `kind`")
    } else if let Some(items) = node.get("items").filter(|_| kind.ends_with("List")) {
        items.items().iter().try_for_each(|item| collect(item, found))
    } else if node.text_at("metadata.name").is_empty() && !kind.ends_with("List") {
        refuse("it has no `metadata.name`")
    } else {
        found.push(Object::new(node.clone()));
        Ok(())
    }
}
