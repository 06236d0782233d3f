//! JSON or YAML held in a string, which a replacement can reach into.

use super::{Result, edit, json_form};
use crate::manifest::{self, Node, Span};

pub fn parse(holder: &Node, span: Span) -> Result<Node> {
    let text = edit::raw_text(holder);
    let documents = manifest::parse(text, holder.span).ok().filter(|_| !text.trim().is_empty());
    let documents =
        documents.ok_or_else(|| fault!(span, "the path goes on past {}, which holds no JSON or YAML", holder.span))?;
    Ok(documents.first().cloned().unwrap_or_else(|| Node::null(holder.span)))
}

/// `document` in the format of the `original` text that it was parsed from.
pub fn print(document: &Node, original: &str) -> Result<String> {
    let settled = json_form::settle(document);
    if original.trim_start().starts_with(['{', '[']) {
        let is_indented = original.contains('\n') && original.contains("  ");
        return Ok(json_form::go_json(settled?.as_ref().unwrap_or(document), is_indented));
    }
    let mut text = String::new();
    manifest::to_yaml(document, &mut text);
    Ok(text.trim().into())
}
