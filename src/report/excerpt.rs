//! The lines around a finding's place, masked and printable.

use super::prelude::*;
use crate::manifest::is_document_start;

const LINES_BEFORE: usize = 2;
const LINES: usize = 5;
/// A document is parsed whole to find its secrets, which is too slow to be worth it past this size.
const LARGEST_DOCUMENT: usize = 1 << 20;
const LARGEST_FILE: usize = 4 << 20;

pub struct Excerpt {
    /// The number of the first line, from 1.
    pub first: usize,
    pub lines: Vec<String>,
    /// Which of `lines` the place is.
    pub focus: usize,
}

impl Excerpt {
    /// `None` where there is no such line, or none that is right and safe to show.
    pub fn at(masked: &MaskedReport, place: Place, width: usize) -> Option<Self> {
        let (fleet, file) = (masked.report.fleet(place.side), place.span.file.as_str());
        let files = crate::snapshot::following_links(fleet.revision.files.clone());
        let reads_it = |owner: &&Owner| owner.input_paths().any(|input| input == file);
        let readers = Vec::from_iter(fleet.owners().iter().map(|it| &**it).filter(reads_it));
        // If only pinned owners read the file, the line numbers are those of their tag or branch.
        if !files.is_file(file) || (!readers.is_empty() && readers.iter().all(|owner| owner.is_pinned)) {
            return None;
        }
        let bytes = files.read(file).ok().filter(|bytes| bytes.len() <= LARGEST_FILE)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let lines: Vec<_> = text.lines().collect();
        let focus = (place.span.line as usize).checked_sub(1).filter(|focus| *focus < lines.len())?;

        let start = lines[..=focus].iter().rposition(|line| is_document_start(line)).unwrap_or(0);
        let end = (focus + 1..lines.len()).find(|index| is_document_start(lines[*index])).unwrap_or(lines.len());
        let document = &lines[start..end];
        if document.iter().map(|line| line.len()).sum::<usize>() > LARGEST_DOCUMENT {
            return None;
        }
        let first = focus.saturating_sub(LINES_BEFORE).max(start);
        let masked_lines = super::mask::shown_lines(&masked.mask, fleet, &readers, place.span.file, &text, document)?;
        let shown = &masked_lines[first - start..end.min(first + LINES) - start];
        let fit = |line: &str| clipped(&printable(&line.replace('\t', "    ")), width).into_owned();
        let lines = shown.iter().map(|line| fit(line.trim_end())).collect();
        Some(Self { first: first + 1, lines, focus: focus - first })
    }
}
