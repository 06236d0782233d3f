//! One field's difference, as lines of a diff.

use anstyle::Style;
use gix::diff::blob::{Algorithm, Diff as LineDiff, InternedInput};

use super::fields::Difference;
use crate::manifest::to_yaml;
use crate::report::prelude::*;

/// Of a value that is new or gone, as opposed to one that is edited.
const LINES_SHOWN: usize = 40;
/// Comparing lines is quadratic at worst, so a text with more of them is shown as replaced.
const LINES_COMPARED: usize = 10_000;

pub fn write_field(Difference { path, before, after }: &Difference, page: &mut Page) {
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
