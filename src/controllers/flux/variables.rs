//! The variables of a Kustomization's `postBuild`, as Flux's `LoadVariables` gathers them.

use std::collections::BTreeMap;

use ecow::{EcoString, eco_format};

use super::copy_from;
use crate::manifest::{Fault, Node, Object, ObjectId, Span};
use crate::render::{Context, RenderInput, data};

#[derive(Hash)]
pub struct Variable {
    /// For an encrypted one, its ciphertext.
    pub value: EcoString,
    /// `None` for one from the config.
    pub span: Option<Span>,
    pub is_secret: bool,
    pub is_encrypted: bool,
}

#[derive(Default, Hash)]
pub struct Variables {
    pub values: BTreeMap<EcoString, Variable>,
    /// The sources that live only in the cluster, and may hold more.
    pub unknown_sources: Vec<ObjectId>,
}

/// The ConfigMap or Secret that an entry of `substituteFrom` or `valuesFrom` names.
pub fn referenced_id(reference: &Node, manifest: &Object) -> ObjectId {
    ObjectId::new("", reference.text_at("kind"), manifest.namespace(), reference.text_at("name"))
}

/// What an entry of `substituteFrom` or `valuesFrom` leads to.
pub enum Referenced<'a> {
    Found(&'a Object),
    /// It is optional, and the change deletes it.
    Gone,
    /// No owner applies it, or only the cluster has its data.
    Unknown,
}

/// Fails if the change deletes a source that is not optional.
pub fn referenced<'a>(reference: &Node, manifest: &Object, context: &Context<'a>) -> Result<Referenced<'a>, Fault> {
    let id = referenced_id(reference, manifest);
    if let Some(source) = context.find(&id) {
        return Ok(if copy_from::is_unfilled(source) { Referenced::Unknown } else { Referenced::Found(source) });
    }
    match context.options.live.and_then(|live| live.owners_of(context.home, &id).next()) {
        None => Ok(Referenced::Unknown),
        Some((owner, live)) if !owner.prune_policy.can_delete(live.policy) => Ok(Referenced::Found(&live.object)),
        Some(_) if reference.flag_at("optional") => Ok(Referenced::Gone),
        Some(_) if is_made_by_an_operator(&id, context) => Ok(Referenced::Unknown),
        Some(_) => Err(Fault::new(reference.span, eco_format!("it needs {id}, which no owner applies any more"))),
    }
}

/// Whether `id` is a Secret that an operator writes, going by the custom resources in Git.
pub fn is_made_by_an_operator(id: &ObjectId, context: &Context) -> bool {
    const MAKERS: [(&str, &str, &str); 4] = [
        ("external-secrets.io", "ExternalSecret", "spec.target.name"),
        ("bitnami.com", "SealedSecret", "metadata.name"),
        ("onepassword.com", "OnePasswordItem", "metadata.name"),
        ("secrets.hashicorp.com", "VaultStaticSecret", "spec.destination.name"),
    ];
    let makes_it =
        |it: &Object, name| it.namespace() == id.namespace && it.node.at(name).map_or(it.name(), Node::text) == id.name;
    id.kind == "Secret"
        && MAKERS.iter().any(|(group, kind, name)| context.find_all(group, kind).iter().any(|it| makes_it(it, name)))
}

pub fn is_encrypted(object: &Object) -> bool {
    object.node.at("sops.mac").is_some()
}

/// The keys and values of a ConfigMap or Secret.
pub fn entries(source: &Object) -> impl Iterator<Item = (EcoString, Variable)> {
    let is_secret = source.kind() == "Secret";
    data::entries(source).map(move |data::Entry { key, value, span, is_encrypted }| {
        (key.clone(), Variable { value: value.unwrap_or_default(), span: Some(span), is_secret, is_encrypted })
    })
}

impl Variables {
    pub fn is_incomplete(&self) -> bool {
        !self.unknown_sources.is_empty()
    }

    /// `None` if nothing is substituted. Each source is added to `render_inputs`.
    pub fn of(
        manifest: &Object,
        context: &Context,
        render_inputs: &mut Vec<RenderInput>,
    ) -> Result<Option<Self>, Fault> {
        let Some(post_build) = manifest.node.at("spec.postBuild") else { return Ok(None) };
        let mut variables = Self::default();
        for reference in post_build.items_at("substituteFrom") {
            match referenced(reference, manifest, context)? {
                Referenced::Found(source) => {
                    variables.values.extend(entries(source));
                    let node = source.node.at("data").or(source.node.at("stringData")).cloned();
                    render_inputs.push(RenderInput::new(eco_format!("a variable of {}", source.id()), node));
                }
                Referenced::Gone => {}
                Referenced::Unknown => variables.unknown_sources.push(referenced_id(reference, manifest)),
            }
        }
        let plain = |value: &str, span| Variable { value: value.into(), span, is_secret: false, is_encrypted: false };
        let configured: BTreeMap<_, _> = context.options.layout.variables(context.home).collect();
        for (name, value) in configured {
            if variables.values.get(name.as_str()).map_or(variables.is_incomplete(), |known| known.is_encrypted) {
                variables.values.insert(name.into(), plain(value, None));
            }
        }
        for field in post_build.fields_at("substitute").iter().filter(|field| !field.node.is_null()) {
            variables.values.insert(field.key.clone(), plain(field.node.text(), Some(field.node.span)));
        }
        for (name, variable) in &mut variables.values {
            let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_word || name.starts_with(|c: char| c.is_ascii_digit()) {
                let span = variable.span.unwrap_or(post_build.span);
                return Err(Fault::new(span, eco_format!("`{name}` is not a valid variable name")));
            }
            if variable.value.contains('\n') {
                variable.value = variable.value.replace("\n", "");
            }
        }
        let is_forced = post_build.text_at("substituteStrategy") == "Always";
        Ok(Some(variables).filter(|it| is_forced || it.is_incomplete() || !it.values.is_empty()))
    }
}
