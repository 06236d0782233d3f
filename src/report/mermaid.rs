//! A diagram from each offending line, through the owners, to what is lost.

use super::flowchart::{Class, Flowchart};
use super::prelude::*;

const CAUSES: usize = 3;
const MOST_NODES: usize = 20;

/// The diagram alone. Where there is none, the plan's first line is its one node.
pub fn write(masked: &MaskedReport) -> String {
    let lines = diagram(&FindingGroup::all(&masked.findings)).unwrap_or_else(|| {
        let mut chart = Flowchart::default();
        chart.node(&[&masked.opening(), &masked.findings_phrase()], Class::Plain);
        chart.lines()
    });
    lines.join("\n") + "\n"
}

/// `None` if no group has a cascade, or if even the coarsest picture would be too large to read.
pub fn diagram(groups: &[FindingGroup]) -> Option<Vec<String>> {
    let has_cascade =
        |group: &&FindingGroup| group.findings.iter().flat_map(|it| &it.subjects).any(|it| !it.steps.is_empty());
    let groups: Vec<_> = groups.iter().filter(has_cascade).take(CAUSES).collect();
    let draw = |fan| {
        let mut chart = Flowchart::default();
        for group in &groups {
            let span = group.place().span;
            let cause = chart.node(&[span.file.as_str(), &format!("line {}", span.line)], Class::Cause);
            let subjects = group.rows().into_iter().map(|row| row.subject).filter(|it| !it.steps.is_empty());
            let trails: Vec<_> = subjects.map(|subject| (subject, &subject.steps[..])).collect();
            branch(&mut chart, cause, "", &trails, fan);
        }
        chart
    };
    [3, 1].into_iter().map(draw).find(|chart| (1..=MOST_NODES).contains(&chart.size())).map(Flowchart::lines)
}

/// An object, and the steps that are still to be drawn on the way to it.
type Trail<'a> = (&'a Subject, &'a [(ObjectId, &'static str)]);

/// Draws all that hangs from `parent`. More than `fan` siblings of a sort become one node.
fn branch(chart: &mut Flowchart, parent: usize, verb: &str, trails: &[Trail], fan: usize) {
    let onward: Vec<_> = (trails.iter())
        .filter_map(|(subject, steps)| {
            steps.split_first().map(|((actor, verb), rest)| (actor, *verb, (*subject, rest)))
        })
        .collect();
    let actors: HashSet<_> = onward.iter().map(|(actor, ..)| *actor).collect();
    let ends = trails.iter().filter(|(_, steps)| steps.is_empty()).map(|(subject, _)| *subject);
    let (acting, ends): (Vec<_>, Vec<_>) = ends.partition(|subject| actors.contains(&subject.id));
    let stateful_actors: HashSet<_> = acting.iter().filter(|it| it.holds.is_some()).map(|it| &it.id).collect();

    for sort in grouped_as_met(&onward, |(actor, verb, _)| (&actor.kind, *verb)) {
        for group in collapsed(grouped_as_met(sort, |(actor, ..)| actor), fan) {
            let ids = distinct(group.iter().map(|(actor, ..)| *actor));
            let class = if ids.iter().any(|id| stateful_actors.contains(id)) { Class::Alarm } else { Class::Plain };
            let node = attach(chart, parent, verb, &ids, class);
            branch(chart, node, group[0].1, &group.iter().map(|(.., trail)| *trail).collect::<Vec<_>>(), fan);
        }
    }
    for sort in grouped_as_met(ends, |subject| subject.holds.is_some()) {
        let class = if sort[0].holds.is_some() { Class::Alarm } else { Class::Plain };
        for ids in collapsed(sort.iter().map(|subject| vec![&subject.id]).collect(), fan) {
            attach(chart, parent, verb, &ids, class);
        }
    }
}

fn collapsed<T>(groups: Vec<Vec<T>>, fan: usize) -> Vec<Vec<T>> {
    if groups.len() <= fan { groups } else { vec![groups.into_iter().flatten().collect()] }
}

fn attach(chart: &mut Flowchart, parent: usize, verb: &str, ids: &[&ObjectId], class: Class) -> usize {
    let node = match (ids, distinct(ids.iter().map(|id| &id.kind)).as_slice()) {
        ([id], _) => chart.object(id, &[], class),
        (_, [kind]) => chart.node(&[&count(ids.len(), kind)], class),
        _ => chart.node(&[&count(ids.len(), if class == Class::Alarm { "stateful object" } else { "object" })], class),
    };
    chart.edge(parent, node, verb);
    node
}
