//! A reference to a source or a claim named something, and now names nothing.

use super::{cause, mounts};
use crate::plan;
use crate::rules::prelude::*;

const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
const SOURCE_FIELDS: [&str; 3] = ["spec.chartRef", "spec.sourceRef", "spec.chart.spec.sourceRef"];

/// The search for a near name goes through all owners, so only the first findings get one.
const HINTS: usize = 100;

struct Broken<'a> {
    owner: &'a Owner,
    referrer: &'a ObjectId,
    target: ObjectId,
    place: Place,
    /// What becomes of the target, if it is the target that goes.
    fate: Option<Fate>,
}

pub fn check(cx: &ChangeContext) -> Vec<Violation> {
    let Some(plan) = cx.plan else { return Vec::new() };
    let broken = redirected(cx, plan).into_iter().chain(target_removed(cx, plan));
    let groups = grouped(broken, |it| (it.place, it.target.clone()));
    groups.iter().enumerate().map(|(index, group)| violation(cx, group, index < HINTS)).collect()
}

/// What the object names, each with its line.
fn references(applied: &Applied) -> Vec<(ObjectId, Span)> {
    let fields = SOURCE_FIELDS.iter().filter(|_| applied.id.group.ends_with(".fluxcd.io"));
    let sources = fields.filter_map(|path| applied.object.node.at(path)).map(|reference| {
        let namespace = reference.at("namespace").map_or(applied.id.namespace.as_str(), |it| it.text());
        let id = ObjectId::new(SOURCE_GROUP, reference.text_at("kind"), namespace, reference.text_at("name"));
        (id, reference.span_at("name"))
    });
    sources.filter(|(id, _)| !id.to_string().contains("${")).chain(mounts::of(applied)).collect()
}

/// References that the change points elsewhere.
fn redirected<'a>(cx: &ChangeContext<'a>, plan: &'a Plan) -> Vec<Broken<'a>> {
    // What base names and does not apply is in the cluster by other means.
    let known = LazyCell::new(|| {
        let named =
            plan.base.objects().flat_map(|(owner, it)| references(it).into_iter().map(|(id, _)| (&owner.cluster, id)));
        let sets = plan.head.objects().filter(|(_, it)| it.id.is("apps", "StatefulSet"));
        let made = sets.flat_map(|(owner, set)| plan::claims_of(set).into_iter().map(|id| (&owner.cluster, id)));
        named.chain(made).collect::<HashSet<_>>()
    });
    let mut broken = Vec::new();
    for change in cx.changes() {
        let (Some(before), Some(after)) = (&change.before, &change.after) else { continue };
        let (old, new) = (references(&before.applied), references(&after.applied));
        let is_in = |all: &[(ObjectId, Span)], id: &ObjectId| all.iter().any(|(other, _)| other == id);
        for (target, span) in new.iter().filter(|(id, _)| !is_in(&old, id)) {
            let mut replaced = old.iter().filter(|(id, _)| id.group == target.group && !is_in(&new, id));
            let exists = |fleet: &Fleet, id| fleet.owners_of(&change.cluster, id).next().is_some();
            if replaced.any(|(id, _)| exists(&plan.base, id))
                && !exists(&plan.head, target)
                && !exists(&plan.base, target)
                && !known.contains(&(&change.cluster, target.clone()))
            {
                let (owner, target, place) = (&*after.owner, target.clone(), Place::head(*span));
                broken.push(Broken { owner, referrer: &change.id, target, place, fate: None });
            }
        }
    }
    broken
}

/// References whose target leaves Git.
fn target_removed<'a>(cx: &ChangeContext<'a>, plan: &'a Plan) -> Vec<Broken<'a>> {
    let is_target = |id: &ObjectId| id.group == SOURCE_GROUP || id.is("", mounts::CLAIM);
    let is_leaving = |change: &&Change| change.fate >= Fate::Orphaned && change.after.is_none();
    let leaving = cx.changes().filter(is_leaving).filter(|change| is_target(&change.id));
    let clusters: HashSet<_> = leaving.map(|change| &change.cluster).collect();
    let mut broken = Vec::new();
    for owner in plan.head.owners().iter().filter(|owner| clusters.contains(&owner.cluster)) {
        for applied in &owner.inventory.objects {
            // An owner that stops building for want of its source is a `render-failure`.
            let has_failed =
                || plan.head.as_owner(&owner.cluster, &applied.id).is_some_and(|it| it.rendering.outcome.is_broken());
            let is_lost = || super::find(plan, &owner.cluster, &applied.id).is_some_and(|it| it.fate == Fate::Deleted);
            for (target, _) in references(applied) {
                let gone = super::find(plan, &owner.cluster, &target).filter(is_leaving);
                if let Some(gone) = gone.filter(|_| !has_failed() && !is_lost()) {
                    let (place, fate) = (cause(gone).place, Some(gone.fate));
                    broken.push(Broken { owner, referrer: &applied.id, target, place, fate });
                }
            }
        }
    }
    broken
}

fn violation(cx: &ChangeContext, group: &[Broken], has_hint: bool) -> Violation {
    let Broken { owner, target, place, fate, .. } = &group[0];
    let is_claim = target.kind == mounts::CLAIM;
    let subjects = group.iter().map(|it| cx.judged(Subject::new(&it.owner.cluster, it.referrer, None)));
    let violation = Violation::new(*place, subjects.collect(), |names| {
        let verb = if is_claim { format!("mount{}", names.s()) } else { format!("refer{} to", names.s()) };
        let harm = if is_claim { "no new pod will start" } else { "nothing will be updated" };
        let (state, label, advice) = match fate {
            Some(Fate::Orphaned) => (
                "leaves Git and stays only in this cluster".into(),
                "this takes it out of Git",
                "Put its manifest back, or a rebuilt cluster will lack it".into(),
            ),
            Some(_) => {
                let advice = "Put it back, or change what names it".into();
                (format!("will be deleted, so {harm}"), "this deletes it", advice)
            }
            None => {
                let owners = cx.head.owners().iter().take_while(|_| has_hint).filter(|it| it.cluster == owner.cluster);
                let of_kind = owners.flat_map(|it| it.inventory.of_kind(&target.kind)).map(|it| &it.id);
                let beside = of_kind.filter(|id| id.namespace == target.namespace).map(|id| id.name.as_str());
                let advice = match nearest(&target.name, beside) {
                    Some(near) => format!("Correct the name: the closest is `{near}`"),
                    None => "Correct the name, or add its manifest".into(),
                };
                (format!("no owner applies, so {harm}"), "this names nothing", advice)
            }
        };
        Wording::new(format!("{names} {verb} `{target}`, which {state}"), label).advise([advice])
    });
    Violation { severity: (is_claim || *fate == Some(Fate::Orphaned)).then_some(Severity::Warning), ..violation }
}
