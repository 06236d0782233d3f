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
    /// With a `targetPath`, `values` is the one value that goes there.
    Read { values: Node, target_path: Option<EcoString>, is_secret: bool },
    /// Its source is encrypted, or only in the cluster.
    Unread(UnreadValues),
    /// An optional source that no owner applies, so it is taken to be absent.
    Skipped(ObjectId, Span),
}

#[derive(Hash)]
pub struct UnreadValues {
    source: ObjectId,
    pub reason: Reason,
    /// All that the repository has of them: the ciphertext, or the reference.
    pub committed: Node,
    /// One for each value, if their paths are known. Without them the chart is not rendered.
    pub placeholders: Option<Node>,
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
            let id = variables::referenced_id(reference, manifest);
            let is_optional = reference.flag_at("optional");
            layers.extend(match variables::referenced(reference, manifest, context)? {
                Referenced::Found(source) => {
                    let layer = Layer::of(reference, source, context)?;
                    let name = eco_format!("{} in {} `{}`", key(reference), id.kind, source.provenance.written_name);
                    render_inputs.push(RenderInput::new(name, layer.as_ref().and_then(Layer::node).cloned()));
                    layer
                }
                Referenced::Gone => None,
                Referenced::Unknown if is_optional && !variables::is_made_by_an_operator(&id, context) => {
                    Some(Layer::Skipped(id, reference.span))
                }
                Referenced::Unknown => {
                    let placeholders = reference.at("targetPath").and_then(placeholders::at_path);
                    let (reason, committed) = (Reason::ClusterValues(id.clone()), reference.clone());
                    Some(Layer::Unread(UnreadValues { source: id, reason, committed, placeholders }))
                }
            });
        }
        layers.extend(inline(manifest));
        Ok(Self(layers))
    }

    pub fn merged(&self, span: Span) -> Node {
        let mut merged = Node::empty_map(span);
        for layer in &self.0 {
            match layer {
                // The path was tried when the layer was made.
                Layer::Read { values, target_path: Some(path), .. } => {
                    _ = values::set(&mut merged, path, values.clone())
                }
                Layer::Read { values, .. } | Layer::Unread(UnreadValues { placeholders: Some(values), .. }) => {
                    values::merge(&mut merged, &values::as_helm_reads(values))
                }
                Layer::Unread(_) | Layer::Skipped(..) => {}
            }
        }
        merged
    }

    pub fn unread(&self) -> impl Iterator<Item = &UnreadValues> {
        self.0.iter().filter_map(|layer| if let Layer::Unread(unread) = layer { Some(unread) } else { None })
    }

    /// The values that the chart is rendered without.
    pub fn unseen(&self) -> impl Iterator<Item = Unseen> {
        self.0.iter().filter_map(|layer| match layer {
            Layer::Skipped(id, span) => {
                Some(Unseen::new(InputKind::Variable, eco_format!("{id}"), "", Reason::OptionalValues, *span))
            }
            Layer::Unread(UnreadValues { source, reason, committed, placeholders: Some(values) }) => {
                let name = eco_format!("{source} for {}", values.fields().first().map_or("", |field| &field.key));
                let version = Fingerprint::of([committed]).finish();
                Some(Unseen::new(InputKind::Variable, name, &version, reason.clone(), committed.span))
            }
            _ => None,
        })
    }

    pub fn secret_nodes(&self) -> impl Iterator<Item = &Node> {
        self.0.iter().filter(|layer| matches!(layer, Layer::Read { is_secret: true, .. })).filter_map(Layer::node)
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
    Some(Layer::Read { values: manifest.node.at("spec.values")?.clone(), target_path: None, is_secret: false })
}

/// The values of the release as it is installed.
fn preserved(live: &Object, context: &Context) -> Vec<Layer> {
    let from = |reference| {
        Layer::of(reference, context.find_live(&variables::referenced_id(reference, live))?, context).ok()?
    };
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
        // The manifest's own node has the lines of the values, unless they are encoded.
        let written = ["stringData", "data"].iter().find_map(|section| source.node.get(section)?.get(key));
        let holder = written.filter(|it| it.text() == entry.value).cloned();
        let holder = holder.unwrap_or_else(|| Node::string(entry.value.clone(), span));
        // A generator may also take in a whole file that SOPS has encrypted.
        if entry.value.contains("ENC[AES256_GCM,") || entry.is_encrypted {
            let file = || context.options.renderer.values_parser.embedded(&holder).ok()?.first().cloned();
            let placeholders = match reference.at("targetPath") {
                Some(target) => placeholders::at_path(target),
                None => file().as_ref().and_then(placeholders::in_encrypted_file),
            };
            let source = ObjectId { name: source.provenance.written_name.clone(), ..source.id() };
            let unread = UnreadValues { source, reason: Reason::Encrypted, committed: holder, placeholders };
            return Ok(Some(Self::Unread(unread)));
        }
        if let Some(target) = reference.at("targetPath") {
            let unquoted = ['"', '\''].iter().find_map(|quote| entry.value.strip_prefix(*quote)?.strip_suffix(*quote));
            let value = match reference.flag_at("literal") {
                true => Node::string(&*entry.value, span),
                false => values::typed(unquoted.unwrap_or(&entry.value), unquoted.is_some(), span),
            };
            values::set(&mut Node::empty_map(span), target.text(), Node::null(target.span))?;
            return Ok(Some(Self::Read { values: value, target_path: Some(target.text().into()), is_secret }));
        }
        let is_a_file = matches!(source.provenance.origin, Origin::Generator { .. })
            && span.file != source.provenance.document.file;
        // A whole file reads as a block that starts on its first line.
        let as_block =
            || Node::scalar(Scalar { style: Style::Block, ..Scalar::string(entry.value.clone()) }, span.at_line(0));
        let holder = if is_a_file && span.line == 1 { as_block() } else { holder };
        let documents = context.options.renderer.values_parser.embedded(&holder);
        let values = documents.and_then(|documents| values::from_documents(&documents, span));
        let without_values =
            |fault| if is_secret { Fault::new(span, eco_format!("`{key}` is not a YAML mapping")) } else { fault };
        Ok(Some(Self::Read { values: values.map_err(without_values)?, target_path: None, is_secret }))
    }

    fn node(&self) -> Option<&Node> {
        match self {
            Self::Read { values, .. } => Some(values),
            Self::Unread(unread) => Some(&unread.committed),
            Self::Skipped(..) => None,
        }
    }
}
