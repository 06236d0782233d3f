//! The rendered diff, below the verdict: the images that change, then each object behind a fold.

use super::folded;
use super::inline::{block, code, html_code, prose};
use crate::report::diff::{Diff, ObjectDiff};
use crate::report::prelude::*;

/// Lines of one object. The largest with which all objects fit is taken.
const LINE_LIMITS: [usize; 3] = [1000, 200, 50];
const FEWEST_LINES: usize = 15;
const LINE_WIDTH: usize = 200;
const OBJECTS_IN_SIGHT: usize = 10;
const CLUSTERS_NAMED: usize = 3;
const IMAGES_IN_SIGHT: usize = 10;
/// Bytes kept for the heading, the outer fold and the last remark.
const FRAME: usize = 400;
/// Of a digest, which is as good as the whole for telling two apart.
const DIGEST_CHARACTERS: usize = "sha256:".len() + 12;

/// An object that changes alike in one or more clusters.
struct Object<'a> {
    entries: Vec<&'a ObjectDiff<'a>>,
    lines: Vec<String>,
}

/// At most `budget` bytes. Empty if no object differs.
pub fn write(diff: &Diff, names_clusters: bool, budget: usize) -> String {
    let Some(budget) = budget.checked_sub(FRAME).filter(|_| !diff.entries.is_empty()) else { return String::new() };
    let shown: Vec<_> =
        diff.entries.iter().filter(|it| !it.is_successor).map(|it| (it, it.lines_for_comment())).collect();
    let groups = grouped_as_met(&shown, |(it, lines)| (&it.heading.object, it.change.fate, lines));
    let object = |group: Vec<&(_, Vec<_>)>| Object {
        lines: group[0].1.clone(),
        entries: group.iter().map(|(entry, _)| *entry).collect(),
    };
    let mut objects: Vec<_> = groups.into_iter().map(object).collect();
    let all = objects.len();
    objects.retain(|it| !it.lines.is_empty() || !matches!(it.entries[0].change.fate, Fate::Changed | Fate::Rotated));

    let images = images(diff, budget / 4);
    let shown = object_texts(&objects, names_clusters, budget - images.len());
    let list = match shown.len() > OBJECTS_IN_SIGHT {
        true => folded(&count(shown.len(), "object"), &shown.concat()),
        false => shown.concat(),
    };
    let left_out = [
        (all - objects.len(), "with only a new checksum, hash or chart version"),
        (objects.len() - shown.len() + diff.not_compared(), "for lack of room"),
    ];
    let left_out = left_out.iter().filter(|(number, _)| *number > 0);
    let left_out: Vec<_> = left_out.map(|(number, why)| format!("{} {why}", count(*number, "object"))).collect();
    let mut out = format!("#### Rendered diff\n\n{images}{list}");
    if !left_out.is_empty() {
        _ = writeln!(out, "<sub>Left out: {}. <code>prunelint diff</code> shows all.</sub>", left_out.join(", and "));
    }
    out
}

/// The first of the objects, or all, each as long as there is room for.
fn object_texts(objects: &[Object], names_clusters: bool, budget: usize) -> Vec<String> {
    let at_most = |lines| fitting(objects.iter().map(|object| object.write(lines, names_clusters)), budget);
    let whole = LINE_LIMITS.into_iter().map(at_most).find(|shown| shown.len() == objects.len());
    whole.unwrap_or_else(|| at_most(FEWEST_LINES))
}

impl Object<'_> {
    fn write(&self, limit: usize, names_clusters: bool) -> String {
        let ObjectDiff { change, heading, successor, .. } = self.entries[0];
        let (sign, fate) = (prose(mark(change.fate).0), change.fate.as_str());
        let now = successor.as_ref().map(|it| format!(", now {}", html_code(it))).unwrap_or_default();
        let mut title = format!("{sign} {} {fate}{now}", html_code(&heading.object));
        if names_clusters {
            let names: Vec<_> = self.entries.iter().map(|entry| html_code(&entry.heading.cluster)).collect();
            let clusters = if names.len() > CLUSTERS_NAMED { count(names.len(), "cluster") } else { names.join(", ") };
            _ = write!(title, " in {clusters}");
        }
        let (lines, more) = shortened(&self.lines, limit);
        let mut lines: Vec<_> = lines.iter().map(|line| clipped(line, LINE_WIDTH).into_owned()).collect();
        lines.extend((more > 0).then(|| format!("    … {}", count(more, "more line"))));
        if lines.is_empty() { format!("<p>{title}</p>\n\n") } else { folded(&title, &block("diff", &lines)) }
    }
}

/// A table of at most `budget` bytes, with a row for each pair of references.
fn images(diff: &Diff, budget: usize) -> String {
    const HEADER: &str = "| Image | Before | After | In |\n| --- | --- | --- | --- |\n";
    let all = diff.entries.iter().flat_map(|entry| entry.images.iter().map(move |image| (entry, image)));
    let mut pairs = grouped_as_met(all, |(_, image)| (&image.before, &image.after));
    pairs.sort_by_key(|uses| uses[0].1.before.is_none() || uses[0].1.after.is_none());

    let rows = pairs.iter().map(|uses| {
        let objects = distinct(uses.iter().map(|(entry, _)| entry.heading.object.as_str()));
        let [name, before, after] = cells(uses[0].1.before.as_deref(), uses[0].1.after.as_deref());
        format!("| {name} | {before} | {after} | {} |\n", first_and_more(code(objects[0]), objects.len()))
    });
    let rows = fitting(rows, budget.saturating_sub(FRAME));
    let table = |rows: &[String]| if rows.is_empty() { String::new() } else { format!("{HEADER}{}\n", rows.concat()) };
    let (in_sight, _) = shortened(&rows, IMAGES_IN_SIGHT);
    table(in_sight)
        + &folded(&count(rows.len() - in_sight.len(), "more image"), &table(&rows[in_sight.len()..]))
        + &super::and_more(pairs.len() - rows.len(), "image")
}

/// The image's name, and its version on each side. Where the name changes too, the old side has the whole reference.
fn cells(before: Option<&str>, after: Option<&str>) -> [String; 3] {
    let (name, _) = split(after.or(before).unwrap_or_default());
    let cell = |reference: Option<&str>| match reference.map(split) {
        None => "none".into(),
        Some((own, version)) if own != name => code(&format!("{own}{version}")),
        Some((_, version)) if version.is_empty() => "no tag".into(),
        Some((_, version)) => code(version.trim_start_matches(':')),
    };
    [if name.is_empty() { "the chart's own".into() } else { code(name) }, cell(before), cell(after)]
}

/// A reference's name, and its tag and digest.
fn split(reference: &str) -> (&str, String) {
    let (tagged, digest) = reference.split_once('@').unwrap_or((reference, ""));
    let tag = tagged.rfind(':').filter(|colon| !tagged[*colon..].contains('/')).unwrap_or(tagged.len());
    let digest: String = digest.chars().take(DIGEST_CHARACTERS).collect();
    (&tagged[..tag], format!("{}{}{digest}", &tagged[tag..], if digest.is_empty() { "" } else { "@" }))
}
