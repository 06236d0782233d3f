//! The rendered objects' differences, field by field.

mod fields;

use std::sync::Arc;

use anstyle::Style;
use foldhash::{HashMap, HashSet};
use gix::diff::blob::{Algorithm, Diff as LineDiff, InternedInput};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use super::gaps::Gaps;
use super::json::{ChangeEntry, VERSION};
use super::markdown::inline::block;
use super::mask::{ChartSecrets, ObjectMask};
use super::summary::{Tally, cluster_phrase};
use super::terminal::{BOLD, DIM, GREEN, PLAIN, Page, RED, mark};
use super::text::{count, shortened, to_json};
use super::{Mask, Terminal};
use crate::manifest::{Node, to_yaml};
use crate::meter::{self, cost};
use crate::plan::{Change, Fate, Plan};
use crate::render::{Applied, Owner};
use fields::{Difference, Version, differences};

/// Of a value that is new or gone, as opposed to one that is edited.
const LINES_SHOWN: usize = 40;
/// Comparing lines is quadratic at worst, so a text with more of them is shown as replaced.
const LINES_COMPARED: usize = 10_000;

pub struct Diff<'a> {
    plan: &'a Plan,
    entries: Vec<Entry<'a>>,
    gaps: Gaps,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(skip)]
    change: &'a Change,
    #[serde(flatten)]
    heading: ChangeEntry<'a>,
    /// The object that takes its place, and that `fields` compares it with.
    #[serde(skip_serializing_if = "Option::is_none")]
    successor: Option<String>,
    fields: Vec<Difference>,
}

impl<'a> Diff<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let mask = Mask::new([&plan.base, &plan.head]);
        let successors: HashSet<_> =
            plan.changes.iter().filter_map(|it| Some((&it.cluster, it.successor.as_ref()?))).collect();
        let charts = ChartSecrets::new([&plan.base, &plan.head]);
        let holders = plan.changes.iter().flat_map(|change| versions(change, plan)).flatten();
        let inventories: HashMap<_, _> = holders.map(|(owner, _)| (address(owner), &owner.inventory)).collect();
        let object_masks = inventories.into_iter().map(|(address, it)| (address, mask.within(it, &charts))).collect();
        let entry = |change| {
            let entry = Entry::new(change, plan, &mask, &object_masks);
            let is_told = change.fate == Fate::Added && successors.contains(&(&change.cluster, &change.id));
            if is_told { Entry { fields: Vec::new(), ..entry } } else { entry }
        };
        Self { plan, entries: plan.changes.par_iter().map(entry).collect(), gaps: Gaps::new(&plan.head, &mask) }
    }

    pub fn human(&self, terminal: Terminal) -> String {
        let mut page = Page::new(terminal);
        for cluster in self.entries.chunk_by(|a, b| a.change.cluster == b.change.cluster) {
            let name = &cluster[0].heading.cluster;
            let tally = Tally::of(cluster.iter().map(|entry| entry.change));
            page.paragraph((PLAIN, ""), (BOLD, &format!("In {}: {}", cluster_phrase([name]), tally.phrase())), 2);
            page.gap();
            cluster.iter().for_each(|entry| entry.write(&mut page));
            page.gap();
        }
        if self.entries.is_empty() {
            page.line(&[(PLAIN, "No rendered object differs.")]);
        }
        self.gaps.clauses().iter().for_each(|clause| page.paragraph((BOLD, "note: "), (PLAIN, clause), 6));
        page.text.trim_end().to_owned() + "\n"
    }

    pub fn markdown(&self) -> String {
        let lines: Vec<_> = self.human(Terminal::PLAIN).lines().map(String::from).collect();
        block("diff", &lines).trim_end().to_owned() + "\n"
    }

    pub fn json(&self) -> String {
        to_json(&json!({
            "version": VERSION,
            "base": self.plan.base.revision.label,
            "head": self.plan.head.revision.label,
            "changes": self.entries,
            "unseen": self.gaps.unseen,
            "unbuilt": self.gaps.unbuilt,
        }))
    }
}

/// The object before the change, and the object or its successor after it.
fn versions<'a>(change: &'a Change, plan: &'a Plan) -> [Option<(&'a Arc<Owner>, &'a Applied)>; 2] {
    let successor = change.successor.as_ref().and_then(|id| plan.head.holders(&change.cluster, id).next());
    let [before, after] = [&change.before, &change.after].map(|it| it.as_ref().map(|it| (&it.owner, &*it.applied)));
    [before, after.or(successor)]
}

/// Tells inventories apart, so that the objects of each share one mask.
fn address(owner: &Owner) -> usize {
    Arc::as_ptr(&owner.inventory).addr()
}

impl<'a> Entry<'a> {
    fn new(change: &'a Change, plan: &Plan, mask: &Mask, object_masks: &HashMap<usize, ObjectMask>) -> Self {
        let [before, after] = versions(change, plan).map(|side| {
            side.map(|(owner, Applied { object, .. })| {
                (&object.node, object_masks[&address(owner)].apply(&object.node))
            })
        });
        let fields = match (&before, &after) {
            (Some(old), Some(new)) => {
                differences(Version { real: old.0, shown: &old.1 }, Version { real: new.0, shown: &new.1 })
            }
            (None, Some((_, shown))) => {
                vec![Difference { path: String::new(), before: None, after: Some(shown.clone()) }]
            }
            (_, None) => Vec::new(),
        };
        let successor = change.successor.as_ref().map(|id| mask.id(id).to_string());
        Self { change, heading: ChangeEntry::new(change, mask), successor, fields }
    }

    fn write(&self, page: &mut Page) {
        let (sign, colour) = mark(self.change.fate);
        let successor = self.successor.as_ref().map(|id| format!(", now {id}")).unwrap_or_default();
        let fate = format!("  {}{successor}", self.change.fate.as_str());
        page.line(&[(colour.bold(), sign), (PLAIN, " "), (BOLD, &self.heading.object), (DIM, &fate)]);
        self.fields.iter().for_each(|field| write_field(field, page));
        if !self.fields.is_empty() {
            page.gap();
        }
    }
}

fn write_field(Difference { path, before, after }: &Difference, page: &mut Page) {
    let is_hidden = before == after;
    if !path.is_empty() {
        page.line(&[(PLAIN, "    "), (PLAIN, path), (DIM, if is_hidden { "  a secret value changes" } else { "" })]);
    }
    let [old, new] = [before, after].map(|side| side.as_ref().map(yaml).unwrap_or_default());
    let [old, new] = [&old, &new].map(|text| text.lines().collect::<Vec<_>>());
    if old.is_empty() || new.is_empty() || old.len() + new.len() > LINES_COMPARED {
        for (lines, sign, style) in [(&old, "-", RED), (&new, "+", GREEN)] {
            let (shown, more) = shortened(lines, LINES_SHOWN);
            write_lines(shown, sign, style, page);
            if more > 0 {
                write_lines(&[&format!("… {}", count(more, "more line"))], sign, DIM, page);
            }
        }
        return;
    }
    write_hunks(&old, &new, page);
}

fn write_hunks(old: &[&str], new: &[&str], page: &mut Page) {
    const CONTEXT: usize = 2;
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut done = None;
    let diff = LineDiff::compute(Algorithm::Myers, &input);
    // Myers takes time for each line and each difference.
    meter::add(cost::walk((old.len() + new.len()) * (diff.count_removals() + diff.count_additions()) as usize) / 4);
    for hunk in diff.hunks() {
        let [removed, added] = [hunk.before, hunk.after].map(|lines| lines.start as usize..lines.end as usize);
        let lead = &old[removed.start.saturating_sub(CONTEXT)..removed.start];
        let context = match done.map(|done| &old[done..removed.start]) {
            None => lead.to_vec(),
            Some(between) if between.len() <= 2 * CONTEXT => between.to_vec(),
            Some(between) => [&between[..CONTEXT], &["…"], lead].concat(),
        };
        done = Some(removed.end);
        write_lines(&context, " ", DIM, page);
        write_lines(&old[removed], "-", RED, page);
        write_lines(&new[added], "+", GREEN, page);
    }
    if let Some(done) = done {
        write_lines(&old[done..old.len().min(done + CONTEXT)], " ", DIM, page);
    }
}

fn write_lines(lines: &[&str], sign: &str, style: Style, page: &mut Page) {
    for line in lines {
        page.line(&[(style, format!("{sign}     {}", line.replace('\t', "    ")).trim_end())]);
    }
}

fn yaml(node: &Node) -> String {
    let mut text = String::new();
    to_yaml(node, &mut text);
    text
}
