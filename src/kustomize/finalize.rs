//! The steps of `krusty.Run` after the top kustomization: hashes, name references, vars, order and clean-up.

use super::accumulator::ResAccumulator;
use super::generator_cache::GeneratorCache;
use super::resource::Resource;
use super::transformers::{hash, name_references, vars};
use super::{Build, Result, build_metadata, edit, sort};
use crate::manifest::{self, Node};

const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

/// Annotations that kustomize takes for its own, besides those under [`INTERNAL_PREFIX`].
const READER_ANNOTATIONS: [&str; 3] = ["config.kubernetes.io/path", "config.kubernetes.io/index", "config.k8s.io/id"];
const INTERNAL_PREFIX: &str = "internal.config.kubernetes.io/";
const INTERNAL_ANNOTATIONS: &str = "previousKinds previousNames previousNamespaces prefixes suffixes allowNameChange \
    allowKindChange refBy generatorBehavior needsHashSuffix path index seqindent id annotations-migration-resource-id \
    helm-generated";

pub fn finalize(kustomization: &Node, mut acc: ResAccumulator, cache: &GeneratorCache) -> Result<Build> {
    hash::append(&mut acc, cache, kustomization.span)?;
    name_references::follow(&mut acc)?;
    vars::expand(&mut acc)?;
    acc.iter().try_for_each(|(_, resource)| check_identity(resource))?;
    let is_local = |resource: &Resource| resource.object.annotation(LOCAL_CONFIG).is_some_and(|v| v.text() != "false");
    for position in acc.find(None, kustomization.span, is_local)? {
        acc.take(position);
    }
    acc.check_unique(None)?;
    let mut resources = acc.take_resources();
    sort::sort(&mut resources, kustomization.at("sortOptions"))?;
    let requests = kustomization.items_at("buildMetadata");
    let mut objects = Vec::with_capacity(resources.len());
    for mut resource in resources {
        build_metadata::label(requests, &mut resource);
        let is_kept = |key: &str| !is_internal(key) && !build_metadata::is_unwanted(requests, key);
        edit::flatten_metadata(&mut resource.object.node, "annotations", is_kept);
        resource.needs_normalizing |= resource.node().at("metadata.annotations").and_then(edit::odd_key).is_some();
        resource.normalize()?;
        objects.push(resource.object);
    }
    Ok(Build { objects, ..acc.output })
}

/// A patch may have removed the kind or the name.
fn check_identity(resource: &Resource) -> Result {
    if !resource.id.kind.is_empty() && !resource.id.name.is_empty() {
        return Ok(());
    }
    let blamed = resource.object.provenance.named_by.last().copied();
    let checked = manifest::objects(std::slice::from_ref(resource.node()));
    checked.map(drop).map_err(|fault| manifest::Fault { span: blamed.unwrap_or(fault.span), ..fault })
}

fn is_internal(key: &str) -> bool {
    let is_known = |name| INTERNAL_ANNOTATIONS.split(' ').any(|known| known == name);
    READER_ANNOTATIONS.contains(&key) || key.strip_prefix(INTERNAL_PREFIX).is_some_and(is_known)
}
