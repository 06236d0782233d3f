//! Which kinds are cluster-scoped: a CRD in the fleet says, else the list in `rules/`.

use std::sync::{Arc, LazyLock};

use ecow::EcoString;
use foldhash::HashMap;
use rayon::prelude::*;

use super::{Applied, Fleet, Owner, Rendering};
use crate::manifest::{Object, ObjectId};

pub const DEFINITION_KIND: &str = "CustomResourceDefinition";

#[derive(Default)]
struct List {
    by_group: HashMap<&'static str, Vec<&'static str>>,
    by_group_ending: Vec<(&'static str, Vec<&'static str>)>,
}

static LIST: LazyLock<List> = LazyLock::new(|| {
    let mut list = List::default();
    for line in include_str!("../../rules/cluster-scoped.txt").lines().filter(|line| !line.starts_with('#')) {
        let Some((group, kinds)) = line.split_once(' ') else { continue };
        let kinds = kinds.split(' ').collect();
        match group.strip_prefix('*') {
            Some(ending) => list.by_group_ending.push((ending, kinds)),
            None => _ = list.by_group.insert(if group == "core" { "" } else { group }, kinds),
        }
    }
    list
});

pub fn is_listed(group: &str, kind: &str) -> bool {
    let by_ending = || LIST.by_group_ending.iter().find(|(ending, _)| group.ends_with(ending)).map(|(_, kinds)| kinds);
    LIST.by_group.get(group).or_else(by_ending).is_some_and(|kinds| kinds.iter().any(|it| *it == kind || *it == "*"))
}

/// Whether the kind has a namespace whatever CRDs the cluster has: the list is complete for its group.
pub fn is_known_namespaced(group: &str, kind: &str) -> bool {
    const GROUPS: [&str; 7] =
        ["", "apps", "autoscaling", "batch", "networking.k8s.io", "policy", "rbac.authorization.k8s.io"];
    GROUPS.contains(&group) && !is_listed(group, kind)
}

/// The object's id, going by the list alone.
pub fn listed_id(object: &Object) -> ObjectId {
    let mut id = object.id();
    if is_listed(&id.group, &id.kind) {
        id.namespace.clear();
    }
    id
}

/// The group and kind that a CRD defines.
pub fn defined_kind(definition: &Object) -> Option<(&str, &str)> {
    let node = &definition.node;
    definition
        .is("apiextensions.k8s.io", DEFINITION_KIND)
        .then(|| (node.text_at("spec.group"), node.text_at("spec.names.kind")))
}

/// The kinds for which a CRD contradicts the list: for each kind, its groups and whether it is cluster-scoped there.
#[derive(Default)]
pub struct Scopes(HashMap<EcoString, HashMap<EcoString, bool>>);

impl Scopes {
    /// Both sides of a comparison share one, so that adding or dropping a CRD renames nothing.
    pub fn defined_in<'a>(fleets: impl IntoIterator<Item = &'a Fleet>) -> Self {
        let mut scopes = Self::default();
        let owners = fleets.into_iter().flat_map(Fleet::owners);
        for Applied { object, .. } in owners.flat_map(|owner| owner.inventory.of_kind(DEFINITION_KIND)) {
            let is_cluster_scoped = object.node.text_at("spec.scope") == "Cluster";
            if let Some((group, kind)) = defined_kind(object).filter(|_| object.node.at("spec.scope").is_some())
                && is_cluster_scoped != is_listed(group, kind)
            {
                scopes.0.entry(kind.into()).or_default().insert(group.into(), is_cluster_scoped);
            }
        }
        scopes
    }

    pub fn correct(&self, fleet: &mut Fleet) {
        let is_wrong = |owner: &Arc<Owner>| self.is_wrong(&owner.inventory);
        if !self.0.is_empty() && fleet.owners().par_iter().any(is_wrong) {
            let corrected = fleet.owners().par_iter().map(|owner| match is_wrong(owner) {
                true => Arc::new(self.corrected(owner)),
                false => owner.clone(),
            });
            fleet.index = Arc::new(corrected.collect::<Vec<_>>().into_iter().collect());
        }
    }

    pub fn corrected(&self, owner: &Owner) -> Owner {
        let mut inventory = Rendering::clone(&owner.inventory);
        for applied in &mut inventory.objects {
            applied.id.namespace = self.namespace(applied).into();
        }
        inventory.sort();
        let inventory = Arc::new(inventory);
        let is_current = Arc::ptr_eq(&owner.rendering, &owner.inventory);
        let rendering = if is_current { inventory.clone() } else { owner.rendering.clone() };
        Owner { rendering, inventory, ..owner.clone() }
    }

    fn is_wrong(&self, rendering: &Rendering) -> bool {
        rendering.objects.iter().any(|applied| applied.id.namespace != self.namespace(applied))
    }

    fn namespace<'a>(&self, applied: &'a Applied) -> &'a str {
        match self.0.get(&applied.id.kind).and_then(|groups| groups.get(&applied.id.group)) {
            Some(true) => "",
            Some(false) => applied.object.namespace(),
            None => &applied.id.namespace,
        }
    }
}
