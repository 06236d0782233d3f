//! Judges the changed files that no owner was seen to read, by building what takes them in on both sides.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::blame::delete_patches;
use super::edits::Edits;
use super::removal::{ManifestStatus, Removals};
use super::renames::unhashed_name;
use super::{Cause, Edit, Fate, Place, Plan};
use crate::controllers::{self, implicit};
use crate::discovery::Discovery;
use crate::discovery::coverage::{Coverage, CoverageHints, Status, has_a_manifests_name, not_read};
use crate::kustomize::{Build, Unseen};
use crate::manifest::{Object, ObjectId, Span};
use crate::render::{Applied, BuildTarget, Fleet, Guard, Layout, Outcome, Owner, Renderer, Rendering, RootSpec};

#[derive(Default)]
pub struct Fallback {
    /// The changed manifest files that are not applied, by path. A file that base has is judged there.
    pub files: Vec<(String, Status)>,
    pub losses: Vec<FallbackLoss>,
}

/// Something that those files gave at base, and that nothing gives in their place. Its fate is unknown.
pub struct FallbackLoss {
    pub lost: Lost,
    pub cause: Cause,
    /// What gave it.
    pub target: BuildTarget,
    /// The owner that could not be rendered, if the files are unseen and not unowned.
    pub reader: Option<Arc<Owner>>,
}

pub enum Lost {
    Object(ObjectId, Object),
    /// A remote chart or base, with whatever it holds.
    Input(Unseen),
}

/// One target, on both sides.
struct Comparison {
    target: BuildTarget,
    reader: Option<Arc<Owner>>,
    /// The changed files that it takes in.
    files: Vec<String>,
    sides: [Arc<Rendering>; 2],
}

impl FallbackLoss {
    /// Whether the change shows it going.
    pub fn is_expected(&self) -> bool {
        matches!(self.cause.edit, Edit::ManifestRemoved | Edit::DeletePatch)
    }

    pub(super) fn object(&self) -> Option<&Object> {
        if let Lost::Object(_, object) = &self.lost { Some(object) } else { None }
    }
}

impl Fallback {
    pub fn of(plan: &Plan, discovery: &Discovery, is_unmanaged: &(dyn Fn(&str) -> bool + Sync)) -> Self {
        let unread = unread(plan);
        if unread.is_empty() {
            return Self::default();
        }
        // The plan is exact about an owner whose last build is known, once the change mends or removes it.
        let is_known = |owner: &Owner| {
            owner.inventory.is_rendered()
                && owner.rendering.outcome.is_broken()
                && plan.head.owner(&owner.key).is_none_or(|after| after.rendering.is_rendered())
        };
        let (renderer, fleets) = (&discovery.renderer, [&plan.base, &plan.head]);
        let scans = on_both_sides(|side| discovery.scan(&*fleets[side].revision.files));
        let hints = CoverageHints { is_unmanaged, is_known: &is_known };
        let sides = on_both_sides(|side| Coverage::new(renderer, fleets[side], &scans[side], hints));

        let (mut files, mut comparisons) = (Vec::new(), Vec::<Comparison>::new());
        let mut positions = HashMap::default();
        for file in unread {
            let statuses = sides.each_ref().map(|side| side.status(file));
            let status = statuses[0].or(statuses[1]).filter(|it| *it != Status::Applied);
            files.extend(status.map(|it| (file.to_owned(), it)));
            // What an owner read at base, the plan has judged.
            let is_judged = statuses[0] == Some(Status::Applied);
            let open = sides.iter().zip(statuses).filter(|(_, it)| *it >= Some(Status::Unseen) && !is_judged);
            for (side, target) in open.flat_map(|(side, _)| side.targets(file).into_iter().map(move |it| (side, it))) {
                let key = (target.path().to_owned(), target.value_files().to_vec());
                let position = *positions.entry(key).or_insert_with(|| {
                    let reader = side.unseen_reader(file).cloned();
                    let sides = build(&target, reader.as_deref(), renderer, fleets, &sides);
                    comparisons.push(Comparison { target, reader, files: Vec::new(), sides });
                    comparisons.len() - 1
                });
                comparisons[position].files.push(file.to_owned());
            }
        }
        Self { files, losses: losses(plan, &comparisons, renderer) }
    }
}

fn on_both_sides<T: Send>(work: impl Fn(usize) -> T + Sync) -> [T; 2] {
    rayon::join(|| work(0), || work(1)).into()
}

/// The changed files that may be manifest files, less those that some owner has read in full.
fn unread(plan: &Plan) -> Vec<&str> {
    let changed = plan.changed_paths.iter().copied().filter(|file| has_a_manifests_name(file));
    let (old, new): (Vec<_>, Vec<_>) = changed.partition(|file| plan.base.revision.files.entry(file).is_some());
    let is_rendered = |owner: &&Arc<Owner>| owner.is_fully_rendered();
    // The owners that differ have nearly always read them all.
    let at_base = plan.owners.iter().flat_map(|it| &it.before).chain(plan.base.owners()).filter(is_rendered);
    let at_head = plan.owners.iter().map(|it| &it.after).chain(plan.head.owners()).filter(is_rendered);
    let mut unread = [not_read(old, at_base), not_read(new, at_head)].concat();
    unread.sort_unstable();
    unread
}

/// Whether the reader has already run into a limit on this very file, which a second try would wait for again.
fn is_past_a_limit(target: &BuildTarget, reader: &Owner) -> bool {
    let Outcome::Failed(fault) = &reader.rendering.outcome else { return false };
    fault.is_past_a_limit && fault.span.file.as_str() == target.path()
}

/// If either side does not build, both are taken as they are written, so that their ids compare.
fn build(
    target: &BuildTarget,
    reader: Option<&Owner>,
    renderer: &Renderer,
    fleets: [&Fleet; 2],
    sides: &[Coverage; 2],
) -> [Arc<Rendering>; 2] {
    let controller = reader.and_then(|reader| controllers::name_of(&reader.key.id));
    let (spec, layout) = (RootSpec::of(target.clone(), controller), Layout::default());
    let built = (!matches!(target, BuildTarget::File(_)) && !reader.is_some_and(|it| is_past_a_limit(target, it)))
        .then(|| fleets.map(|it| renderer.options(&it.revision, &layout).build(spec.clone())));
    let is_comparable = |[base, head]: &[Arc<Rendering>; 2]| {
        let outcomes = [&base.outcome, &head.outcome];
        !outcomes.iter().any(|it| matches!(it, Outcome::Failed(_)))
            && (outcomes.contains(&&Outcome::MissingPath) || !outcomes.contains(&&Outcome::Opaque))
    };
    let written = || {
        let build = |side: &Coverage| Build { objects: side.documents(target), ..Build::default() };
        sides.each_ref().map(|side| Arc::new(Rendering::new(build(side), |object| implicit::policy(&spec, object))))
    };
    match built.filter(is_comparable) {
        Some([base, head]) if matches!(target, BuildTarget::Chart { value_files, .. } if value_files.is_empty()) => {
            let [old, new] = written();
            // A chart that is moved brings its dormant templates along.
            if base.outcome == Outcome::MissingPath {
                return [base.clone(), Arc::new(with_disabled_templates([&head, &base], [&new, &old]))];
            }
            [Arc::new(with_disabled_templates([&base, &head], [&old, &new])), head]
        }
        built => built.unwrap_or_else(written),
    }
}

/// Values from elsewhere may switch on a template that the chart's own leave out. If the other side lacks such a
/// one, and does not merely name it differently, it is added to what the first side built.
fn with_disabled_templates(built: [&Rendering; 2], [own, other]: [&Rendering; 2]) -> Rendering {
    let is_disabled = |written: &&Applied| {
        let fewer = |sides: [&Rendering; 2]| {
            let [before, after] = sides.map(|side| side.of_kind(&written.id.kind).len());
            before.saturating_sub(after)
        };
        fewer([own, other]) > fewer(built)
    };
    let mut all = built[0].clone();
    all.objects.extend(only_in(own, other).filter(is_disabled).cloned());
    all.sort();
    all
}

/// Namespaces by kind and name.
#[derive(Default)]
struct Ids<'a>(HashMap<[&'a str; 3], Vec<&'a str>>);

impl<'a> Ids<'a> {
    fn key(id: &'a ObjectId, object: &Object) -> [&'a str; 3] {
        [&id.group, &id.kind, unhashed_name(id, object)]
    }

    fn of(objects: impl Iterator<Item = (&'a ObjectId, &'a Object)>) -> Self {
        let mut ids = Self::default();
        objects.for_each(|(id, object)| ids.0.entry(Self::key(id, object)).or_default().push(&id.namespace));
        ids
    }

    /// Whatever applies an object may give it its namespace.
    fn has(&self, id: &ObjectId, object: &Object) -> bool {
        let [group, kind, name] = Ids::key(id, object);
        let mut namespaces = self.0.get(&[group, kind, name]).into_iter().flatten();
        namespaces.any(|it| *it == id.namespace || it.is_empty() || id.namespace.is_empty())
    }
}

/// The objects of one rendering that the other lacks.
fn only_in<'a>(own: &'a Rendering, other: &'a Rendering) -> impl Iterator<Item = &'a Applied> {
    let others = Ids::of(other.objects.iter().map(|it| (&it.id, &it.object)));
    own.objects.iter().filter(move |it| !others.has(&it.id, &it.object))
}

fn losses(plan: &Plan, comparisons: &[Comparison], renderer: &Renderer) -> Vec<FallbackLoss> {
    let edits = Edits::new(plan.base.revision.files.clone(), plan.head.revision.files.clone());
    let removals = Removals::new(&edits, &renderer.parser);
    // An equal object that was elsewhere all along may be another cluster's, so only one that arrives makes up for it.
    let added = plan.changes.iter().filter(|change| change.fate == Fate::Added).map(|change| &*change.owned().applied);
    let arrived = comparisons.iter().flat_map(|Comparison { sides: [base, head], .. }| only_in(head, base));
    let arrived = Ids::of(arrived.chain(added).map(|it| (&it.id, &it.object)));
    let judged = plan.changes.iter().filter(|change| change.fate >= Fate::Moved);
    let judged: HashSet<_> = judged.map(|change| change.owned().applied.object.provenance.document).collect();
    let inputs = comparisons.iter().flat_map(|it| it.sides[1].unseen_contents());
    let inputs: HashSet<_> = inputs.map(|it| (it.kind, &it.name)).collect();

    let mut losses = Vec::new();
    for Comparison { target, reader, files, sides: [base, head] } in comparisons {
        let is_unlisted = |entry: &Place| edits.is_gone(*entry) && !edits.removes(entry.span.file.as_str());
        let any_edit = || {
            let place = files.iter().find_map(|file| edits.first_change_in(file));
            Edit::Other.at(place.unwrap_or_else(|| Place::base(Span::start_of(&files[0]))))
        };
        let mut lose =
            |lost, cause| losses.push(FallbackLoss { lost, cause, target: target.clone(), reader: reader.clone() });
        for applied in only_in(base, head).filter(|it| it.policy.prune != Guard::Blocked && !it.policy.is_hook) {
            let (object, provenance) = (&applied.object, &applied.object.provenance);
            if arrived.has(&applied.id, object) || judged.contains(&provenance.document) {
                continue;
            }
            let unlisted = provenance.included_by.iter().copied().map(Place::base).find(is_unlisted);
            let renamed = provenance.named_by.iter().rev().copied().map(Place::base).find(|it| edits.is_gone(*it));
            let cause = match (removals.manifest_status(object), delete_patches(head, object).next()) {
                (ManifestStatus::Removed, _) => Edit::ManifestRemoved.at(Place::base(provenance.document)),
                (_, Some((_, patch))) => Edit::DeletePatch.at(Place::head(*patch)),
                (ManifestStatus::Moved(span), _) => Edit::ManifestMoved.at(Place::head(span)),
                _ if let Some(entry) = unlisted => Edit::Unlisted.at(entry),
                _ => renamed.map_or_else(any_edit, |place| Edit::Renamed.at(place)),
            };
            lose(Lost::Object(applied.id.clone(), object.clone()), cause);
        }
        // The plan has the inputs of an owner that is known.
        for input in base.unseen_contents().filter(|it| reader.is_none() && !inputs.contains(&(it.kind, &it.name))) {
            lose(Lost::Input(input.clone()), Edit::Unlisted.at(Place::base(input.span)));
        }
    }
    losses
}
