//! kustomize's built-in knowledge, as text files that share one form.
//!
//! A row is a line of words. As in a shell, `{a,b}` repeats it once for each choice. A line that
//! starts with a space goes on with the one before, and `#` starts a comment line.

use std::sync::LazyLock;

use ecow::EcoString;
use foldhash::HashMap;

pub const FIELD_SPECS: &str = include_str!("field_specs.txt");
pub const MERGE_KEYS: &str = include_str!("merge_keys.txt");
pub const ORDER: &str = include_str!("order.txt");
pub const STRUCTS: &str = include_str!("structs.txt");

/// A kind in kustomize's built-in OpenAPI schema.
pub struct Kind {
    api_version: EcoString,
    pub type_name: EcoString,
    pub is_cluster_scoped: bool,
}

pub static KINDS: LazyLock<HashMap<EcoString, Vec<Kind>>> = LazyLock::new(|| {
    let mut kinds: HashMap<EcoString, Vec<Kind>> = HashMap::default();
    read(include_str!("kinds.txt"), |row| {
        let kind = Kind { api_version: row[0].into(), type_name: row[2].into(), is_cluster_scoped: row.len() > 3 };
        kinds.entry(row[1].into()).or_default().push(kind);
    });
    kinds
});

pub fn kind(api_version: &str, kind: &str) -> Option<&'static Kind> {
    KINDS.get(kind)?.iter().find(|known| known.api_version == api_version)
}

/// Hands each row of `table` to `visit`, split into words.
pub fn read(table: &str, mut visit: impl FnMut(&[&str])) {
    for line in table.replace("\n ", " ").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        expand(line, &mut visit);
    }
}

fn expand(line: &str, visit: &mut impl FnMut(&[&str])) {
    match line.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
        Some((before, (choices, after))) => {
            choices.split(',').for_each(|choice| expand(&[before, choice.trim(), after].concat(), visit));
        }
        None => visit(&line.split_ascii_whitespace().collect::<Vec<_>>()),
    }
}
