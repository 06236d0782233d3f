//! kustomize's built-in knowledge, as text files that share one form.
//!
//! A row is a line of words. As in a shell, `{a,b}` repeats it once for each choice. A line that
//! starts with a space goes on with the one before, and `#` starts a comment line.

pub const FIELD_SPECS: &str = include_str!("field_specs.txt");
pub const KINDS: &str = include_str!("kinds.txt");
pub const MERGE_KEYS: &str = include_str!("merge_keys.txt");
pub const ORDER: &str = include_str!("order.txt");
pub const SHAPES: &str = include_str!("shapes.txt");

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
