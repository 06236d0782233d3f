//! `sortOptions`, and the legacy order that applies without it.

use std::sync::LazyLock;

use ecow::EcoString;
use foldhash::HashMap;

use super::res_id::Gvk;
use super::resource::Resource;
use super::{Result, tables};
use crate::manifest::Node;

/// Kinds that come first rank below 0, and those that come last above.
#[derive(Default)]
struct Ranks(HashMap<EcoString, isize>);

static LEGACY: LazyLock<Ranks> = LazyLock::new(|| {
    let mut ranks = Ranks::default();
    tables::read(tables::ORDER, |row| ranks.add(&row[1..], row[0] == "first"));
    ranks
});

impl Ranks {
    fn add(&mut self, kinds: &[&str], are_first: bool) {
        let start = if are_first { -kinds.len().cast_signed() } else { 1 };
        self.0.extend(kinds.iter().map(|kind| (*kind).into()).zip(start..));
    }

    fn key(&self, group: &str, version: &str, kind: &str) -> (isize, String) {
        let rank = self.0.get(kind).copied().unwrap_or(0);
        // The core group's Namespace sorts before a Namespace kind of any other group.
        let no_group = if kind == "Namespace" && rank != 0 { "" } else { "~G" };
        (rank, [or(group, no_group), or(version, "~V"), or(kind, "~K")].join("_"))
    }
}

fn or<'a>(text: &'a str, stand_in: &'a str) -> &'a str {
    if text.is_empty() { stand_in } else { text }
}

pub fn gvk_key(gvk: &Gvk) -> (isize, String) {
    LEGACY.key(&gvk.group, &gvk.version, &gvk.kind)
}

pub fn sort(resources: &mut [Resource], options: Option<&Node>) -> Result {
    let custom = options.and_then(|options| options.at("legacySortOptions"));
    match (options.map(|options| (options.text_at("order"), options.span)), custom) {
        (None | Some(("legacy", _)), _) => {}
        (Some(("fifo", _)), None) => return Ok(()),
        (Some(("fifo", _)), Some(custom)) => bail!(custom.span, "`legacySortOptions` needs `order: legacy`"),
        (Some((_, span)), _) => bail!(span, "`sortOptions.order` must be fifo or legacy"),
    }
    let custom = custom.map(|custom| {
        let mut ranks = Ranks::default();
        for (field, are_first) in [("orderFirst", true), ("orderLast", false)] {
            ranks.add(&custom.items_at(field).iter().map(Node::text).collect::<Vec<_>>(), are_first);
        }
        ranks
    });
    let ranks = custom.as_ref().unwrap_or_else(|| &LEGACY);
    resources.sort_by_cached_key(|Resource { id, .. }| {
        (ranks.key(id.group(), id.version(), &id.kind), [or(&id.namespace, "~X"), or(&id.name, "~N")].join("|"))
    });
    Ok(())
}
