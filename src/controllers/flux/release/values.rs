//! A HelmRelease's values, as in `ChartValuesFromReferences`: each entry of `valuesFrom`, then `values`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ecow::{EcoString, eco_format};

use super::placeholders;
use crate::controllers::flux::variables::{self, Referenced};
use crate::kustomize::{InputKind, Reason, Unseen};
use crate::manifest::{Fault, Node, Object, ObjectId, Origin, Scalar, Span, Style};
use crate::render::charts::values;
use crate::render::{Context, Fingerprint, RenderInput};

#[derive(Hash)]
enum Layer {
    Tree {
        values: Node,
        is_secret: bool,
    },
    /// One value, at a `targetPath`.
    Single {
        key: EcoString,
        value: Node,
        is_secret: bool,
    },
    /// `trace` is all that the repository has of it.
    Unread {
        reason: Reason,
        trace: Node,
    },
    /// The same, but where its values go is known, and `values` has a placeholder for each.
    Placeholders {
        values: Node,
        reason: Reason,
        trace: Node,
        source: ObjectId,
    },
    /// An optional source that no owner applies, so it is taken to be absent.
    Skipped(ObjectId, Span),
}

/// Weakest first.
#[derive(Hash)]
pub struct ValuesLayers(Vec<Layer>);

impl ValuesLayers {
    /// Each source is added to `render_inputs`.
    pub fn of(manifest: &Object, context: &Context, render_inputs: &mut Vec<RenderInput>) -> Result<Self, Fault> {
        let mut layers = Vec::new();
        if manifest.node.flag_at("spec.upgrade.preserveValues") && context.options.live.is_some() {
            layers.extend(context.find_live(&manifest.id()).into_iter().flat_map(|live| preserved(live, context)));
        }
        for reference in manifest.node.items_at("spec.valuesFrom") {
            let id = variables::source_id(reference, manifest);
            let layer = match variables::referenced(reference, manifest, context)? {
                Referenced::Found(source) => {
                    let layer = Layer::of(reference, source, context)?;
                    let name = eco_format!("{} in {} `{}`", key(reference), id.kind, source.provenance.written_name);
                    render_inputs.push(RenderInput { name, node: layer.as_ref().and_then(Layer::node).cloned() });
                    layer
                }
                Referenced::Gone => None,
                Referenced::Unknown
                    if reference.flag_at("optional") && !variables::is_made_by_an_operator(&id, context) =>
                {
                    Some(Layer::Skipped(id, reference.span))
                }
                Referenced::Unknown => {
                    let values = reference.at("targetPath").and_then(placeholders::at_path);
                    Some(Layer::unread(values, Reason::ClusterValues(id.clone()), reference, id))
                }
            };
            layers.extend(layer);
        }
        layers.extend(inline(manifest));
        Ok(Self(layers))
    }

    pub fn merged(&self, span: Span) -> Node {
        let mut merged = Node::empty_map(span);
        for layer in &self.0 {
            match layer {
                Layer::Tree { values, .. } | Layer::Placeholders { values, .. } => {
                    values::merge(&mut merged, &values::as_helm_reads(values))
                }
                // The key was tried when the layer was made.
                Layer::Single { key, value, .. } => _ = values::set(&mut merged, key, value.clone()),
                Layer::Unread { .. } | Layer::Skipped(..) => {}
            }
        }
        merged
    }

    fn unreadable(&self) -> impl Iterator<Item = (&Reason, &Node)> {
        self.0.iter().filter_map(|layer| match layer {
            Layer::Unread { reason, trace } | Layer::Placeholders { reason, trace, .. } => Some((reason, trace)),
            _ => None,
        })
    }

    /// Why the chart cannot be rendered.
    pub fn unseen_reason(&self) -> Option<Reason> {
        self.0
            .iter()
            .find_map(|layer| if let Layer::Unread { reason, .. } = layer { Some(reason.clone()) } else { None })
    }

    /// Why the values are not all known, so that a failure may be none in the cluster.
    pub fn unseen_cause(&self) -> Option<Reason> {
        self.unreadable().next().map(|(reason, _)| reason.clone())
    }

    /// What changes when a value that cannot be read does.
    pub fn unread(&self) -> impl Iterator<Item = &Node> {
        self.unreadable().map(|(_, trace)| trace)
    }

    /// The values that the chart is rendered without.
    pub fn unseen(&self) -> impl Iterator<Item = Unseen> {
        self.0.iter().filter_map(|layer| match layer {
            Layer::Skipped(id, span) => {
                Some(Unseen::new(InputKind::Variable, eco_format!("{id}"), "", Reason::OptionalValues, *span))
            }
            Layer::Placeholders { values, reason, trace, source } => {
                let mut digest = Fingerprint::default();
                digest.node(trace);
                let name = eco_format!("{source} for {}", values.fields().first().map_or("", |field| &field.key));
                Some(Unseen::new(InputKind::Variable, name, &digest.finish(), reason.clone(), trace.span))
            }
            _ => None,
        })
    }

    fn secret_nodes(&self) -> impl Iterator<Item = &Node> {
        self.0.iter().filter_map(|layer| match layer {
            Layer::Tree { values: node, is_secret: true } | Layer::Single { value: node, is_secret: true, .. } => {
                Some(node)
            }
            _ => None,
        })
    }

    pub fn has_secrets(&self) -> bool {
        self.secret_nodes().next().is_some()
    }

    /// Templates often encode a value, which hides it from nobody.
    pub fn secrets(&self) -> Vec<EcoString> {
        let mut found = Vec::new();
        let mut note = |node: &Node| {
            let text = Some(node.text()).filter(|text| !text.is_empty() && node.as_bool().is_none());
            found.extend(text.into_iter().flat_map(|text| [text.into(), BASE64_STANDARD.encode(text).into()]));
        };
        self.secret_nodes().for_each(|node| node.visit(&mut note));
        found
    }
}

fn key(reference: &Node) -> &str {
    reference.at("valuesKey").map_or("values.yaml", Node::text)
}

fn inline(manifest: &Object) -> Option<Layer> {
    manifest.node.at("spec.values").map(|values| Layer::Tree { values: values.clone(), is_secret: false })
}

/// The values of the release as it is installed.
fn preserved(live: &Object, context: &Context) -> Vec<Layer> {
    let from =
        |reference| Layer::of(reference, context.find_live(&variables::source_id(reference, live))?, context).ok()?;
    live.node.items_at("spec.valuesFrom").iter().filter_map(from).chain(inline(live)).collect()
}

impl Layer {
    fn of(reference: &Node, source: &Object, context: &Context) -> Result<Option<Self>, Fault> {
        let key = key(reference);
        let Some((_, entry)) = variables::entries(source).filter(|(name, _)| name == key).last() else {
            let missing = Fault::new(reference.span, eco_format!("{} has no key `{key}`", source.id()));
            return if reference.flag_at("optional") { Ok(None) } else { Err(missing) };
        };
        let (span, is_secret) = (entry.span.unwrap_or(reference.span), entry.is_secret);
        // As it is written, it knows its own lines.
        let written = ["stringData", "data"].iter().find_map(|section| source.node.get(section)?.get(key));
        let holder = written.filter(|it| it.text() == entry.value).cloned();
        let holder = holder.unwrap_or_else(|| Node::string(entry.value.clone(), span));
        // A generator may also take in a whole file that SOPS has encrypted.
        if entry.value.contains("ENC[AES256_GCM,") || entry.is_encrypted {
            let file = || context.options.renderer.parser.embedded(&holder).ok()?.first().cloned();
            let values = match reference.at("targetPath") {
                Some(target) => placeholders::at_path(target),
                None => file().as_ref().and_then(placeholders::in_encrypted_file),
            };
            let id = ObjectId { name: source.provenance.written_name.clone(), ..source.id() };
            return Ok(Some(Self::unread(values, Reason::Encrypted, &holder, id)));
        }
        if let Some(target) = reference.at("targetPath") {
            let unquoted = ['"', '\''].iter().find_map(|quote| entry.value.strip_prefix(*quote)?.strip_suffix(*quote));
            let unquoted = if reference.flag_at("literal") { Some(&*entry.value) } else { unquoted };
            let value = values::typed(unquoted.unwrap_or(&entry.value), unquoted.is_some(), span);
            values::set(&mut Node::empty_map(span), target.text(), Node::null(target.span))?;
            return Ok(Some(Self::Single { key: target.text().into(), value, is_secret }));
        }
        let is_a_file = matches!(source.provenance.origin, Origin::Generator { .. })
            && span.file != source.provenance.document.file;
        // A whole file reads as a block that starts on its first line.
        let as_block =
            || Node::scalar(Scalar { style: Style::Block, ..Scalar::string(entry.value.clone()) }, span.at_line(0));
        let holder = if is_a_file && span.line == 1 { as_block() } else { holder };
        let documents = context.options.renderer.parser.embedded(&holder);
        let values = documents.and_then(|documents| values::from_documents(&documents, span));
        let without_values =
            |fault| if is_secret { Fault::new(span, eco_format!("`{key}` is not a YAML mapping")) } else { fault };
        Ok(Some(Self::Tree { values: values.map_err(without_values)?, is_secret }))
    }

    fn unread(placeholders: Option<Node>, reason: Reason, trace: &Node, source: ObjectId) -> Self {
        match placeholders {
            Some(values) => Self::Placeholders { values, reason, trace: trace.clone(), source },
            None => Self::Unread { reason, trace: trace.clone() },
        }
    }

    fn node(&self) -> Option<&Node> {
        match self {
            Self::Tree { values: node, .. }
            | Self::Single { value: node, .. }
            | Self::Unread { trace: node, .. }
            | Self::Placeholders { trace: node, .. } => Some(node),
            Self::Skipped(..) => None,
        }
    }
}
