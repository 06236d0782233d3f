//! The rendered objects' differences, field by field.

mod fields;
mod images;
mod lines;
mod noise;

use std::cmp::Reverse;

use rayon::prelude::*;

use super::json::ChangeEntry;
use super::markdown::inline::block;
use super::mask::ObjectMask;
use super::tally::{Tally, cluster_phrase};
use super::unrendered::Unrendered;
use crate::render::Applied;
use fields::{Difference, Version, differences};
use images::{ImageChange, images};
use lines::write_field;

use super::prelude::*;

/// More than a comment or a summary has room for.
const OBJECTS_COMPARED: usize = 3_000;

pub struct Diff<'a> {
    plan: &'a Plan,
    pub(super) entries: Vec<ObjectDiff<'a>>,
    unrendered: Unrendered,
}

#[derive(Serialize)]
pub(super) struct ObjectDiff<'a> {
    #[serde(skip)]
    pub change: &'a Change,
    #[serde(flatten)]
    pub heading: ChangeEntry<'a>,
    /// The object that takes its place, and that `fields` compares it with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successor: Option<String>,
    /// It takes the place of another object, whose entry tells the difference.
    #[serde(skip)]
    pub is_successor: bool,
    fields: Vec<Difference>,
    #[serde(skip)]
    pub images: Vec<ImageChange>,
}

#[derive(Serialize)]
pub(super) struct ImageEntry {
    cluster: ClusterName,
    object: String,
    #[serde(flatten)]
    change: ImageChange,
}

impl<'a> Diff<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self::of(plan, plan.changes.iter().collect())
    }

    /// The most important changes, in that order: losses first, and CRDs last, since they are long and written by others.
    pub(super) fn for_comment(plan: &'a Plan) -> Self {
        let mut changes: Vec<_> = plan.changes.iter().collect();
        changes.sort_by_key(|&Change { fate, id, .. }| {
            let loss = Some(*fate).filter(|fate| *fate >= Fate::Orphaned);
            (Reverse(loss), id.kind == "CustomResourceDefinition", *fate == Fate::Moved, *fate == Fate::Added, id)
        });
        changes.truncate(OBJECTS_COMPARED);
        Self::of(plan, changes)
    }

    pub(super) fn not_compared(&self) -> usize {
        self.plan.changes.len() - self.entries.len()
    }

    /// Masking takes a look at the whole fleet, which most changes can be spared.
    pub(super) fn images(plan: &'a Plan) -> Vec<ImageEntry> {
        let has_other_images = |change: &&Change| {
            let [before, after] = versions(change, plan).map(|side| side.map(|(_, it)| images(&it.object.node)));
            before.unwrap_or_default() != after.unwrap_or_default()
        };
        let changes: Vec<_> = plan.changes.par_iter().filter(has_other_images).collect();
        if changes.is_empty() { Vec::new() } else { Self::of(plan, changes).image_entries() }
    }

    fn image_entries(&self) -> Vec<ImageEntry> {
        let all =
            self.entries.iter().flat_map(|entry| entry.images.iter().map(|image| (&entry.heading, image.clone())));
        all.map(|(it, change)| ImageEntry { cluster: it.cluster.clone(), object: it.object.clone(), change }).collect()
    }

    fn of(plan: &'a Plan, changes: Vec<&'a Change>) -> Self {
        let mask = Mask::new([&plan.base, &plan.head]);
        let successors: HashSet<_> =
            plan.changes.iter().filter_map(|it| Some((&it.cluster, it.successor.as_ref()?))).collect();
        let owners_of = changes.iter().flat_map(|change| versions(change, plan)).flatten();
        let inventories: HashMap<_, _> = owners_of.map(|(owner, _)| (address(owner), &owner.inventory)).collect();
        let object_masks = inventories.into_iter().map(|(address, it)| (address, mask.within(it))).collect();
        let entry = |change| {
            let entry = ObjectDiff::new(change, plan, &mask, &object_masks);
            let is_told = change.fate == Fate::Added && successors.contains(&(&change.cluster, &change.id));
            if is_told {
                ObjectDiff { is_successor: true, fields: Vec::new(), images: Vec::new(), ..entry }
            } else {
                entry
            }
        };
        Self {
            plan,
            entries: changes.into_par_iter().map(entry).collect(),
            unrendered: Unrendered::new(&plan.head, &mask),
        }
    }

    pub fn human(&self, terminal: Terminal) -> String {
        let mut page = Page::new(terminal);
        for cluster in self.entries.chunk_by(|a, b| a.change.cluster == b.change.cluster) {
            let name = &cluster[0].heading.cluster;
            let tally = Tally::of(cluster.iter().map(|entry| entry.change));
            page.paragraph((PLAIN, ""), (BOLD, &format!("In {}: {}", cluster_phrase([name]), tally.phrase())), 2);
            page.blank_line();
            cluster.iter().for_each(|entry| entry.write(&mut page));
            page.blank_line();
        }
        if self.entries.is_empty() {
            page.line(&[(PLAIN, "No rendered object differs.")]);
        }
        self.unrendered.clauses().iter().for_each(|clause| page.paragraph((BOLD, "note: "), (PLAIN, clause), 6));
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
            "images": self.image_entries(),
            "unseen": self.unrendered.unseen,
            "unbuilt": self.unrendered.unbuilt,
        }))
    }
}

/// The object before the change, and the object or its successor after it.
fn versions<'a>(change: &'a Change, plan: &'a Plan) -> [Option<(&'a Arc<Owner>, &'a Applied)>; 2] {
    let successor = change.successor.as_ref().and_then(|id| plan.head.owners_of(&change.cluster, id).next());
    let [before, after] = [&change.before, &change.after].map(|it| it.as_ref().map(|it| (&it.owner, &*it.applied)));
    [before, after.or(successor)]
}

/// Tells inventories apart, so that the objects of each share one mask.
fn address(owner: &Owner) -> usize {
    Arc::as_ptr(&owner.inventory).addr()
}

impl<'a> ObjectDiff<'a> {
    fn new(change: &'a Change, plan: &'a Plan, mask: &Mask, object_masks: &HashMap<usize, ObjectMask>) -> Self {
        let masked = |(owner, it): (&Arc<Owner>, &'a Applied)| {
            (&it.object.node, object_masks[&address(owner)].apply(&it.object.node))
        };
        let [before, after] = versions(change, plan).map(|side| side.map(masked));
        let [old, new] = [&before, &after].map(|side| side.as_ref().map(|(real, shown)| Version { real, shown }));
        let fields = if new.is_some() { differences(old, new) } else { Vec::new() };
        let successor = change.successor.as_ref().map(|id| mask.id(id).to_string());
        let [old, new] = [before, after].map(|side| side.map(|(_, shown)| images(&shown)).unwrap_or_default());
        // What is left in the cluster goes on running its images.
        let images =
            if change.fate == Fate::Orphaned && new.is_empty() { Vec::new() } else { images::changes(old, new) };
        Self { change, heading: ChangeEntry::new(change, mask), successor, is_successor: false, fields, images }
    }

    /// Its differences as the lines of a diff, without those that only echo another.
    pub fn lines_for_comment(&self) -> Vec<String> {
        let mut page = Page::new(Terminal::PLAIN);
        self.fields.iter().filter(|field| !noise::is_noise(field)).for_each(|field| write_field(field, &mut page));
        page.text.lines().map(String::from).collect()
    }

    fn write(&self, page: &mut Page) {
        let (sign, colour) = mark(self.change.fate);
        let successor = self.successor.as_ref().map(|id| format!(", now {id}")).unwrap_or_default();
        let fate = format!("  {}{successor}", self.change.fate.as_str());
        page.line(&[(colour.bold(), sign), (PLAIN, " "), (BOLD, &self.heading.object), (DIM, &fate)]);
        self.fields.iter().for_each(|field| write_field(field, page));
        if !self.fields.is_empty() {
            page.blank_line();
        }
    }
}
