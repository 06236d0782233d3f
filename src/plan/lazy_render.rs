//! Decides which owners are worth a download.

use std::sync::Arc;

use foldhash::HashSet;

use super::{Change, Plan};
use crate::controllers::CONTROLLERS;
use crate::fetch::{self, ErrorKind};
use crate::kustomize::{InputKind, Reason, Unseen};
use crate::manifest::Node;
use crate::render::{Fleet, Outcome, Owner, OwnerKey, RenderDepth, RenderDepths, defined_kind};
use crate::snapshot::{Revision, path};

fn has_skipped(owner: &Owner) -> bool {
    owner.rendering.unseen.iter().any(Unseen::is_skipped)
}

fn download_errors(owner: &Owner) -> impl Iterator<Item = &fetch::Error> {
    owner.rendering.unseen.iter().filter_map(|unseen| unseen.reason.download_error())
}

fn may_see_more(owner: &Owner) -> bool {
    has_skipped(owner) || download_errors(owner).next().is_some()
}

/// Whether local sources lack some versions that the change leaves as they are, so that any version will do.
fn lacks_the_same_versions(before: Option<&Arc<Owner>>, after: Option<&Arc<Owner>>) -> bool {
    let [old, new] = [before.or(after), after.or(before)]
        .map(|it| Vec::from_iter(it.into_iter().flat_map(|it| download_errors(it))));
    old == new
        && old.iter().any(|error| error.kind == ErrorKind::OtherVersion)
        && !before.into_iter().chain(after).any(|it| has_skipped(it))
}

/// Downloads for each owner that differs, unless only one side can be had. Says whether a depth changed.
pub fn download_differing([base, head]: &[Fleet; 2], fetches: bool, depths: &mut RenderDepths) -> bool {
    let at_head = head.owners().iter().map(|after| (&after.key, base.owner(&after.key), Some(after)));
    let removed = base.owners().iter().filter(|before| head.owner(&before.key).is_none());
    let mut is_revised = false;
    for (key, before, after) in at_head.chain(removed.map(|before| (&before.key, Some(before), None))) {
        let is_alike = || before.zip(after).is_some_and(|(before, after)| is_alike(before, after));
        let depth = match depths.depth(key) {
            RenderDepth::Skipping | RenderDepth::Full if fetches && lacks_the_same_versions(before, after) => {
                RenderDepth::AnyVersion
            }
            RenderDepth::Skipping if before.into_iter().chain(after).any(|it| may_see_more(it)) && !is_alike() => {
                RenderDepth::Full
            }
            RenderDepth::Skipping if fetches && after.is_some_and(|it| may_generate_owners(it, &head.revision)) => {
                RenderDepth::Full
            }
            RenderDepth::Full | RenderDepth::AnyVersion if fetches => match why_incomparable(before, after) {
                Some(reason) => RenderDepth::Offline(reason),
                None => continue,
            },
            _ => continue,
        };
        depths.0.insert(key.clone(), depth);
        is_revised = true;
    }
    is_revised
}

/// Whether a skipped chart, such as `argocd-apps`, may give owners that read this repository.
fn may_generate_owners(owner: &Owner, revision: &Revision) -> bool {
    let is_a_path = |text: &str| text.trim_matches('/').contains('/') && !text.starts_with('/') && text.len() < 256;
    let mut points_here = false;
    for (_, values) in owner.rendering.unseen_values.iter().filter(|_| has_skipped(owner)) {
        values.visit(&mut |node| {
            let directory = Some(node.text()).filter(|text| is_a_path(text)).map(path::clamp);
            points_here |=
                CONTROLLERS.iter().flat_map(|it| it.profile().source_keys).any(|key| node.get(key).is_some())
                    || directory.is_some_and(|it| !it.is_empty() && revision.files.is_directory(&it));
        });
    }
    points_here
}

/// Whether what was skipped is the same on both sides, and is treated the same.
fn is_alike(before: &Owner, after: &Owner) -> bool {
    fn pruning(owner: &Owner) -> impl PartialEq {
        let policy = &owner.prune_policy;
        let installation: Vec<_> = policy.installation.iter().map(|setting| &setting.value).collect();
        (&owner.cluster, policy.prunes, policy.cascades, installation)
    }
    fn contents(owner: &Owner) -> impl PartialEq {
        let inputs: Vec<_> = owner.rendering.unseen.iter().map(|unseen| (&unseen.name, &unseen.version)).collect();
        let settings: Vec<_> = owner.render_inputs.iter().map(|input| &input.node).collect();
        (inputs, settings)
    }
    let (old, new) = (&before.rendering, &after.rendering);
    // Where objects were built as well, whatever changed them may change the skipped ones too.
    let is_whole = old.outcome == Outcome::Opaque && new.outcome == Outcome::Opaque;
    // A field that nothing else here describes may treat the objects anew.
    let is_respecified =
        !after.prune_policy.is_fully_described && before.manifest.node.get("spec") != after.manifest.node.get("spec");
    // What was merged while it waited arrives with this change.
    let is_behind = before.inventory.unseen != old.unseen;
    !is_respecified
        && !is_behind
        && pruning(before) == pruning(after)
        && (is_whole || Arc::ptr_eq(old, new))
        && contents(before) == contents(after)
}

/// Comparing a downloaded side with an unseen one would give false alarms.
fn why_incomparable(before: Option<&Arc<Owner>>, after: Option<&Arc<Owner>>) -> Option<Reason> {
    let applied = before.map(|it| if it.rendering.lacks_a_download() { &it.inventory } else { &it.rendering });
    let renderings = || after.map(|it| &it.rendering).into_iter().chain(applied);
    let failures = renderings().flat_map(|it| &it.unseen).filter_map(|it| Some((it, it.reason.download_error()?)));
    let failed = failures.min_by_key(|(_, error)| error.kind != ErrorKind::Outage).map(|(unseen, _)| unseen);
    let opaque = || renderings().find(|rendering| rendering.outcome == Outcome::Opaque)?.unseen.first();
    failed.or_else(opaque).map(|unseen| unseen.reason.clone()).or_else(|| match &before?.rendering.outcome {
        Outcome::Failed(fault) => Some(Reason::FailedBefore(fault.message.clone())),
        Outcome::MissingPath => Some(Reason::MissingBefore),
        _ => None,
    })
}

/// Downloads for each unchanged owner whose objects a cascade deletes. Says whether there was any.
pub fn download_affected(plan: &Plan, depths: &mut RenderDepths) -> bool {
    let is_definition = |change: &Change| defined_kind(&change.owned().applied.object).is_some();
    let (mut owners, mut namespaces, mut clusters) = (HashSet::default(), HashSet::default(), HashSet::default());
    for change in plan.changes.iter().filter(|change| change.fate.is_lost()) {
        owners.insert(OwnerKey { home: change.cluster.clone(), id: change.id.clone() });
        namespaces.extend(change.id.is("", "Namespace").then_some([change.cluster.as_str(), &change.id.name]));
        clusters.extend(is_definition(change).then_some(&change.cluster));
    }
    let losing_namespaces: HashSet<_> = namespaces.iter().map(|[cluster, _]| *cluster).collect();
    let count = depths.0.len();
    for owner in plan.base.owners().iter().filter(|owner| !owners.is_empty() && has_skipped(owner)) {
        // A repository or a chart here can name any namespace; a chart that must be downloaded has it from its owner.
        let mut is_inside = false;
        if !namespaces.is_empty() {
            let mut note = |node: &Node| is_inside |= namespaces.contains(&[owner.cluster.as_str(), node.text()]);
            owner.manifest.node.visit(&mut note);
            let is_a_repository =
                |it: &Unseen| it.is_skipped() && matches!(it.kind, InputKind::Source | InputKind::RemoteBase);
            let names_any = owner.input_paths().next().is_some() || owner.rendering.unseen.iter().any(is_a_repository);
            is_inside |= names_any && losing_namespaces.contains(owner.cluster.as_str());
        }
        if is_inside || owners.contains(&owner.key) || clusters.contains(&owner.cluster) {
            depths.0.entry(owner.key.clone()).or_insert(RenderDepth::Full);
        }
    }
    depths.0.len() > count
}

/// Downloads all that was skipped if the change edits a file that no owner was seen to read: its owner may be there.
pub fn download_possible_readers(plan: &Plan, is_unmanaged: &(dyn Fn(&str) -> bool + Sync)) -> Option<RenderDepths> {
    let is_unread = |(file, _): &&(String, _)| plan.base.revision.files.is_file(file) && !is_unmanaged(file);
    plan.fallback.files.iter().find(is_unread).filter(|_| !plan.base.is_partial())?;
    let skipping = plan.base.owners().iter().filter(|owner| has_skipped(owner));
    Some(RenderDepths(skipping.map(|owner| (owner.key.clone(), RenderDepth::Full)).collect()))
        .filter(|depths| !depths.0.is_empty())
}
