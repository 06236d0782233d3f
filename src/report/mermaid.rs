//! A diagram from each offending line, through the owners, to what is lost.

use foldhash::HashSet;

use super::digest::Digest;
use super::flowchart::{Chart, Class};
use super::story::Story;
use super::text::{count, distinct};
use crate::basics::grouped_as_met;
use crate::manifest::ObjectId;
use crate::plan::Step;
use crate::rules::Subject;

const CAUSES: usize = 3;
const MOST_NODES: usize = 20;

/// The diagram alone. Where there is none, the plan's first line is its one node.
pub fn write(digest: &Digest) -> String {
    let lines = diagram(&Story::all(&digest.findings)).unwrap_or_else(|| {
        let mut chart = Chart::default();
        chart.node(&[&digest.summary.opening(), &digest.summary.findings_phrase()], Class::Plain);
        chart.lines()
    });
    lines.join("\n") + "\n"
}

/// `None` if no story has a cascade, or if even the coarsest picture would be too large to read.
pub fn diagram(stories: &[Story]) -> Option<Vec<String>> {
    let has_cascade = |story: &&Story| story.findings.iter().flat_map(|it| &it.subjects).any(|it| !it.steps.is_empty());
    let stories: Vec<_> = stories.iter().filter(has_cascade).take(CAUSES).collect();
    let draw = |fan| {
        let mut chart = Chart::default();
        for story in &stories {
            let span = story.place().span;
            let cause = chart.node(&[span.file.as_str(), &format!("line {}", span.line)], Class::Cause);
            let subjects = story.rows().into_iter().map(|row| row.subject).filter(|it| !it.steps.is_empty());
            let trails: Vec<_> = subjects.map(|subject| Trail { subject, rest: &subject.steps }).collect();
            branch(&mut chart, cause, "", &trails, fan);
        }
        chart
    };
    [3, 1].into_iter().map(draw).find(|chart| (1..=MOST_NODES).contains(&chart.size())).map(Chart::lines)
}

/// An object, and the steps that are still to be drawn on the way to it.
#[derive(Clone, Copy)]
struct Trail<'a> {
    subject: &'a Subject,
    rest: &'a [Step],
}

impl<'a> Trail<'a> {
    /// Who acts next, how, and the trail from there.
    fn advance(self) -> Option<(&'a ObjectId, &'static str, Self)> {
        let (step, rest) = self.rest.split_first()?;
        let onward = Self { rest, ..self };
        let (actor, verb) = match step {
            Step::Pruned(actor) | Step::PrunedByOldSpec(actor) | Step::PrunedMidway(actor) => (actor, "prunes"),
            Step::Dropped(actor) | Step::Released(actor) | Step::Redirected(actor) => (actor, "leaves behind"),
            Step::Cascade(actor) => (actor, "deletes"),
            Step::Reinstalled(actor) => (actor, "reinstalls"),
            Step::Forced(actor) | Step::Hooked(actor) => (actor, "replaces"),
            Step::ScaledDown(actor) => (actor, "scales down"),
            Step::Contained(actor) => (actor, "takes with it"),
            Step::Waits(_) => return onward.advance(),
        };
        Some((actor, verb, onward))
    }
}

/// Draws all that hangs from `parent`. More than `fan` siblings of a sort become one node.
fn branch(chart: &mut Chart, parent: usize, verb: &str, trails: &[Trail], fan: usize) {
    let onward: Vec<_> = trails.iter().filter_map(|trail| trail.advance()).collect();
    let actors: HashSet<_> = onward.iter().map(|(actor, ..)| *actor).collect();
    let ends = trails.iter().filter(|trail| trail.advance().is_none()).map(|trail| trail.subject);
    let (acting, ends): (Vec<_>, Vec<_>) = ends.partition(|subject| actors.contains(&subject.id));
    let stateful_actors: HashSet<_> = acting.iter().filter(|it| it.holds.is_some()).map(|it| &it.id).collect();

    for sort in grouped_as_met(&onward, |(actor, verb, _)| (&actor.kind, *verb)) {
        for group in clumps(grouped_as_met(sort, |(actor, ..)| actor), fan) {
            let ids = distinct(group.iter().map(|(actor, ..)| *actor));
            let class = if ids.iter().any(|id| stateful_actors.contains(id)) { Class::Alarm } else { Class::Plain };
            let node = attach(chart, parent, verb, &ids, class);
            branch(chart, node, group[0].1, &group.iter().map(|(.., trail)| *trail).collect::<Vec<_>>(), fan);
        }
    }
    for sort in grouped_as_met(ends, |subject| subject.holds.is_some()) {
        let class = if sort[0].holds.is_some() { Class::Alarm } else { Class::Plain };
        for ids in clumps(sort.iter().map(|subject| vec![&subject.id]).collect(), fan) {
            attach(chart, parent, verb, &ids, class);
        }
    }
}

fn clumps<T>(groups: Vec<Vec<T>>, fan: usize) -> Vec<Vec<T>> {
    if groups.len() <= fan { groups } else { vec![groups.into_iter().flatten().collect()] }
}

fn attach(chart: &mut Chart, parent: usize, verb: &str, ids: &[&ObjectId], class: Class) -> usize {
    let node = match (ids, distinct(ids.iter().map(|id| &id.kind)).as_slice()) {
        ([id], _) => chart.object(id, &[], class),
        (_, [kind]) => chart.node(&[&count(ids.len(), kind)], class),
        _ => chart.node(&[&count(ids.len(), if class == Class::Alarm { "stateful object" } else { "object" })], class),
    };
    chart.edge(parent, node, verb);
    node
}
