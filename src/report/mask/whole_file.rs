//! The secret lines of a file that has to be quoted exactly or not at all, as in a patch.

use super::Mask;
use super::lines::{lines_of_twin, masked_unparsed, parsed};
use super::source::{is_secret_source, reads};
use super::structure::masked_document;
use super::values::{Holds, masked_values};
use crate::manifest::is_document_start;
use crate::render::Fleet;

/// For each line of `text`, whether it holds a Secret's data or what looks like a credential.
pub fn secret_lines(mask: &Mask, fleets: &[Fleet], file: &str, text: &str) -> Vec<bool> {
    let lines: Vec<_> = text.lines().collect();
    let is_read = |fleet: &Fleet| fleet.owners().iter().any(|owner| reads(owner, file));
    let is_source = |fleet: &Fleet| !file.ends_with(".tpl") && is_secret_source(fleet, file, text) && is_read(fleet);
    if fleets.iter().any(is_source) {
        return vec![true; lines.len()];
    }
    let of_document = |document: &[&str]| -> Vec<bool> {
        let masked = match parsed(document) {
            // What SOPS has encrypted is no secret.
            Some(node) if node.get("sops").is_some() => None,
            Some(node) => {
                let without_data = masked_document(&node);
                let twin = without_data.as_ref().unwrap_or(&node);
                let without_values = masked_values(twin, Holds::Values, &|setting| setting.looks_secret());
                Some(lines_of_twin(document, &node, without_values.as_ref().unwrap_or(twin), without_data.is_some()))
            }
            None => masked_unparsed(document, text),
        };
        let is_masked =
            |index: usize| masked.as_ref().is_some_and(|lines| lines.get(index).is_none_or(|it| it != document[index]));
        (0..document.len()).map(|index| is_masked(index) || mask.text(document[index]) != document[index]).collect()
    };
    lines.chunk_by(|_, next| !is_document_start(next)).flat_map(of_document).collect()
}
