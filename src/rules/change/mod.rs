//! The rules that judge a plan, one to a file, and the view of it that they share.

pub mod abandoned_claim;
pub mod broken_reference;
pub mod deletion;
pub mod empty_render;
pub mod first_prune;
pub mod immutable_change;
pub mod mass_deletion;
pub mod missing_path;
pub mod orphan;
pub mod removed_backup;
pub mod render_failure;
pub mod stateful_deletion;
pub mod storage_risk;
pub mod unexpected_deletion;
pub mod unowned_deletion;
pub mod unsafe_move;
pub mod unverified;
pub mod unverified_deletion;

mod chain;
mod data;
mod mounts;
mod remedy;
mod renames;
mod safeguard;
mod unseen_patches;

use renames::Renames;

use super::prelude::*;
use crate::manifest::{FilePath, Origin};
use crate::plan::Edit;

/// What an owner holds while its contents cannot be read.
pub const UNSEEN_STATE: &str = "whatever its chart made, volumes included";

/// A plan, or one revision, narrowed to the clusters that were asked for.
pub struct ChangeContext<'a> {
    gate: &'a Gate<'a>,
    pub policy: &'a Policy,
    /// `None` in an audit.
    pub plan: Option<&'a Plan>,
    pub head: &'a Fleet,
    changes: Vec<&'a Change>,
    owners: &'a [OwnerChange],
    cache: Cache<'a>,
}

/// Each is worked out on first use.
#[derive(Default)]
struct Cache<'a> {
    renames: OnceCell<Renames<'a>>,
    losing_for_good: OnceCell<HashSet<&'a OwnerKey>>,
    rendered_files: OnceCell<HashSet<FilePath>>,
    unseen_patches: OnceCell<Vec<unseen_patches::UnseenPatch<'a>>>,
}

impl<'a> ChangeContext<'a> {
    pub fn new(gate: &'a Gate, plan: Option<&'a Plan>, head: &'a Fleet, owners: &'a [OwnerChange]) -> Self {
        let changes = plan.iter().flat_map(|plan| &plan.changes).filter(|it| (gate.includes_cluster)(&it.cluster));
        Self { gate, policy: gate.policy, plan, head, changes: changes.collect(), owners, cache: Cache::default() }
    }

    pub fn changes(&self) -> impl Iterator<Item = &'a Change> {
        self.changes.iter().copied()
    }

    fn losses(&self) -> impl Iterator<Item = &'a Change> {
        self.changes().filter(|change| change.fate.is_lost())
    }

    fn owners(&self) -> impl Iterator<Item = &'a OwnerChange> {
        self.owners.iter().filter(|change| self.gate.includes_owner(&change.after))
    }

    fn blind_spots(&self) -> impl Iterator<Item = &'a BlindSpot> {
        self.plan.into_iter().flat_map(|plan| &plan.blind_spots).filter(|spot| self.gate.includes_owner(&spot.owner))
    }

    /// What becomes of the owner's own object.
    fn change_to(&self, owner: &Owner) -> Option<&'a Change> {
        find(self.plan?, &owner.key.home, &owner.key.id)
    }

    fn renames(&self) -> Option<&Renames<'a>> {
        self.plan.map(|plan| self.cache.renames.get_or_init(|| Renames::new(plan)))
    }

    fn owner_at_head(&self, owner: &'a Owner) -> Option<&'a Arc<Owner>> {
        self.renames()?.owner_at_head(owner)
    }

    fn successor(&self, change: &'a Change) -> Option<&'a Change> {
        self.renames()?.successor(change)
    }

    fn loses_objects_for_good(&self, owner: &Owner) -> bool {
        let gone = self.losses().filter(|change| change.after.is_none());
        self.cache.losing_for_good.get_or_init(|| gone.map(|it| &it.owned().owner.key).collect()).contains(&owner.key)
    }

    /// Whether the file of its manifest is a template, or gives other objects at head.
    fn shares_its_manifest(&self, change: &Change) -> bool {
        let provenance = &change.owned().applied.object.provenance;
        let files = || self.head.objects().map(|(_, it)| it.object.provenance.document.file).collect();
        provenance.origin.is_templated()
            || self.cache.rendered_files.get_or_init(files).contains(&provenance.document.file)
    }

    /// The change removes its manifest, which for a chart's object is that of its release.
    fn is_expected(&self, change: &'a Change) -> bool {
        let owned = change.owned();
        let is_retired = || {
            change.chain.contains(&Step::Cascade(owned.owner.key.id.clone()))
                && self.change_to(&owned.owner).is_some_and(|it| it.is_expected && it.after.is_none())
                && self.owner_at_head(&owned.owner).is_none()
        };
        let is_of_a_chart =
            owned.applied.object.provenance.origin.is_templated() && !owned.owner.inventory.charts.is_empty();
        change.is_expected || (is_of_a_chart && change.after.is_none() && is_retired())
    }

    fn is_acknowledged(&self, change: &Change) -> bool {
        self.subject(change, self.holds(change)).allowed
    }

    pub fn has_several_clusters(&self) -> bool {
        let owners = self.plan.iter().flat_map(|plan| plan.base.owners()).chain(self.head.owners());
        let mut clusters = owners.flat_map(|owner| [&owner.key.home, &owner.cluster]);
        clusters.next().is_some_and(|first| clusters.any(|other| other != first))
    }

    /// What is lost with the object, if it is stateful.
    pub fn holds(&self, change: &Change) -> Option<&'static str> {
        let live = change.before.as_ref().unwrap_or_else(|| change.owned());
        self.policy.holds(&live.applied.object).or(change.holds_unseen_data.then_some(UNSEEN_STATE))
    }

    pub fn subjects(&self, changes: &[&Change]) -> Vec<Subject> {
        changes.iter().map(|change| self.subject(change, self.holds(change))).collect()
    }

    fn subject(&self, change: &Change, holds: Option<&str>) -> Subject {
        let subject = self.judged(Subject::new(&change.cluster, &change.id, holds));
        let allowed = subject.allowed || self.is_covered_by_its_owner(change);
        let steps = change.chain.iter().filter_map(chain::actor_and_verb).collect();
        Subject { fate: Some(change.fate), race: change.race, steps, allowed, ..subject }
    }

    /// Without `--fetch`, a downloaded object can only be acknowledged by its owner's name. That line must work with
    /// `--fetch` too, except for data.
    fn is_covered_by_its_owner(&self, change: &Change) -> bool {
        let Some(OwnedObject { owner, applied }) = &change.before else { return false };
        let provenance = &applied.object.provenance;
        let is_in_git =
            || self.plan.is_none_or(|plan| plan.base.revision.files.entry(provenance.document.file.as_str()).is_some());
        let is_address = || stateful::role(&applied.object) == Some(stateful::Role::Address);
        self.gate.all_patterns().next().is_some()
            && (provenance.origin == Origin::Packaged || (!owner.is_pinned && !is_in_git()))
            && (self.holds(change).is_none() || is_address())
            && self.owner_subject(owner, Some(UNSEEN_STATE)).allowed
            && !self.policy.forbids(&change.cluster, &change.id)
    }

    /// An owner as a whole.
    fn owner_subject(&self, owner: &Owner, holds: Option<&str>) -> Subject {
        self.judged(Subject::new(&owner.key.home, &owner.key.id, holds))
    }

    fn judged(&self, subject: Subject) -> Subject {
        Subject { allowed: super::acknowledge::covers(self.gate, &subject), ..subject }
    }

    fn owner_subjects(&self, changes: &[&OwnerChange]) -> Vec<Subject> {
        changes.iter().map(|change| self.owner_subject(&change.after, None)).collect()
    }
}

fn find<'a>(plan: &'a Plan, cluster: &str, id: &ObjectId) -> Option<&'a Change> {
    let position = plan.changes.binary_search_by(|it| (it.cluster.as_str(), &it.id).cmp(&(cluster, id)));
    position.ok().map(|position| &plan.changes[position])
}

/// One violation for the items that share a key.
pub fn per_group<T, K: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
    report: impl Fn(&[T]) -> Violation,
) -> Vec<Violation> {
    grouped(items, key).iter().map(|group| report(group)).collect()
}

/// One violation for each cause, except that removed manifests are together when `removal` gives their files one key.
fn per_cause<'a>(
    changes: impl Iterator<Item = &'a Change>,
    removal: fn(&str) -> &str,
    report: impl Fn(&[&'a Change]) -> Violation,
) -> Vec<Violation> {
    let key = |change: &&Change| match cause(change) {
        Cause { edit: Edit::ManifestRemoved, place } => Err(removal(place.span.file.as_str())),
        other => Ok(other),
    };
    per_group(changes, key, report)
}

fn cause(change: &Change) -> Cause {
    let cause = change.cause.clone().unwrap_or_else(|| Cause { place: manifest_place(change), edit: Edit::Other });
    // Mending a build lets through what was removed while it was broken.
    let was_broken = change.before.as_ref().is_some_and(|it| it.owner.rendering.outcome.is_broken());
    if was_broken && cause.edit == Edit::Other { Cause { edit: Edit::Resumed, ..cause } } else { cause }
}

pub fn manifest_place(change: &Change) -> Place {
    let span = change.owned().applied.object.provenance.document;
    if change.after.is_none() || change.fate >= Fate::Orphaned { Place::base(span) } else { Place::head(span) }
}

/// The line that names the owner's path, or else its manifest.
fn path_place(owner: &Owner) -> Place {
    Place::head(owner.path.as_ref().map_or(owner.manifest.provenance.document, |path| path.span))
}
