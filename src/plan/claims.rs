//! The claims that a StatefulSet makes. They are in no render, and its retention policy may delete them.

use std::ops::Range;

use ecow::eco_format;

use super::ledger::{CauseChain, Ledger};
use super::{Cause, Change, Edit, Fate, OwnedObject, Step};
use crate::limits::LISTED_CLAIMS;
use crate::manifest::{Node, Object, ObjectId};
use crate::render::{Applied, Fleet, ObjectPolicy, Propagation};

const KIND: &str = "PersistentVolumeClaim";

pub fn delete_claims_of_sets(ledger: &mut Ledger) {
    let sets = ledger.changes.values().filter(|change| change.id.is("apps", "StatefulSet"));
    let losses: Vec<_> = sets.filter_map(|change| Some((change.clone(), loss(ledger, change)?))).collect();
    for (change, (kept, chain)) in losses {
        let Some(OwnedObject { owner, applied }) = &change.before else { continue };
        let lost = ordinals(&applied.object.node)
            .map(|all| (all.start..kept.start.min(all.end)).chain(kept.end.max(all.start)..all.end));
        // One more than the limit, to tell whether it is reached.
        let listed = lost.into_iter().flatten().take(LISTED_CLAIMS + 1).flat_map(|it| claims(applied, it));
        let listed: Vec<_> = listed.take(LISTED_CLAIMS + 1).collect();
        for claim in listed.iter().take(LISTED_CLAIMS) {
            if let Some(lost) = ledger.settle((owner, claim), Fate::Deleted, Some(chain.clone())) {
                lost.is_expected = change.is_expected || !change.fate.is_lost();
                lost.has_unlisted_peers = listed.len() > LISTED_CLAIMS;
            }
        }
    }
}

/// The ordinals whose claims stay, and how the others go.
fn loss(ledger: &Ledger, change: &Change) -> Option<(Range<u64>, CauseChain)> {
    let deletes = |set: &Node, when| {
        set.at("spec.persistentVolumeClaimRetentionPolicy").is_some_and(|it| it.text_at(when) == "Delete")
    };
    let old = &change.before.as_ref()?.applied.object.node;
    if change.fate.is_lost() {
        let is_orphaning = change.propagation(ledger.head) == Propagation::Orphan;
        let chain = CauseChain::of(change).filter(|_| deletes(old, "whenDeleted") && !is_orphaning)?;
        return Some((0..0, chain.then(Step::Contained(change.id.clone()))));
    }
    let OwnedObject { owner, applied } = change.after.as_ref().filter(|_| change.immutable.is_none())?;
    let new = Some(&applied.object.node).filter(|new| deletes(new, "whenScaled") && !applied.policy.is_frozen)?;
    let field = ["spec.replicas", "spec.ordinals"].into_iter().find(|field| old.at(field) != new.at(field))?;
    let cause = match ledger.blame.difference(old.at(field), new.at(field)) {
        Some(place) => Cause { place, edit: Edit::Other },
        None => ledger.blame.owner(&change.before.as_ref()?.owner, owner),
    };
    Some((ordinals(new)?, CauseChain::new(cause).then(Step::ScaledDown(change.id.clone())).waiting(owner.order.waits)))
}

/// Whether `change` is about a claim that its StatefulSet, as `fleet` has it, has made.
pub fn is_made_in(fleet: &Fleet, change: &Change) -> bool {
    let ordinal = change.id.name.rsplit_once('-').and_then(|(_, ordinal)| ordinal.parse().ok());
    let makes_it = |set: &Applied, ordinal| {
        ordinals(&set.object.node).is_none_or(|all| all.contains(&ordinal))
            && claims(set, ordinal).any(|claim| claim.id == change.id)
    };
    change.chain.iter().any(|step| match (step, ordinal) {
        (Step::ScaledDown(set) | Step::Contained(set), Some(ordinal)) => {
            fleet.owners_of(&change.cluster, set).any(|(_, set)| makes_it(set, ordinal))
        }
        _ => false,
    })
}

/// The claims that the object makes, if it is a StatefulSet.
pub fn claims_of(set: &Applied) -> Vec<ObjectId> {
    let ordinals = ordinals(&set.object.node).unwrap_or(0..1).take(LISTED_CLAIMS);
    ordinals.flat_map(|ordinal| claims(set, ordinal)).take(LISTED_CLAIMS).map(|claim| claim.id).collect()
}

/// `None` if a number is only in the cluster.
fn ordinals(set: &Node) -> Option<Range<u64>> {
    let number = |path, default| set.at(path).map_or(Some(default), |it| it.text().parse::<u32>().ok()).map(u64::from);
    let start = number("spec.ordinals.start", 0)?;
    Some(start..start + number("spec.replicas", 1)?)
}

fn claims(set: &Applied, ordinal: u64) -> impl Iterator<Item = Applied> {
    set.object.node.items_at("spec.volumeClaimTemplates").iter().map(move |template| {
        let name = eco_format!("{}-{}-{ordinal}", template.text_at("metadata.name"), set.id.name);
        let text = |text: &str| Node::string(text, template.span);
        let mut node = template.clone();
        node.set(&["apiVersion"], text("v1"));
        node.set(&["kind"], text(KIND));
        node.set(&["metadata", "name"], text(&name));
        node.set(&["metadata", "namespace"], text(&set.id.namespace));
        let id = ObjectId::new("", KIND, &set.id.namespace, &name);
        Applied { id, object: Object::new(node), policy: ObjectPolicy::default() }
    })
}
