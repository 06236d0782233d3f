//! `.helmignore`, which looks like `.gitignore` but has no `**`, and another meaning for `!`.

use glob::{MatchOptions, Pattern};

use super::File;
use crate::limits;
use crate::manifest::Fault;
use crate::snapshot::path;

#[derive(Default)]
pub struct Ignore(Vec<Rule>);

struct Rule {
    pattern: Pattern,
    /// All that does not match is ignored.
    is_negated: bool,
    is_for_directories: bool,
    is_for_paths: bool,
}

impl Ignore {
    pub fn read(file: &File) -> Result<Self, Fault> {
        let mut rules = Vec::new();
        for (text, line) in String::from_utf8_lossy(&file.bytes).lines().map(str::trim).zip(1..) {
            if text.is_empty() || text.starts_with('#') {
                continue;
            } else if rules.len() == limits::IGNORE_RULES {
                let message = format!("it has more than the limit of {} rules", limits::IGNORE_RULES);
                return Err(Fault::past_limit(file.span, message));
            }
            let rule = text.strip_prefix('!').unwrap_or(text);
            let rule = rule.strip_suffix('/').unwrap_or(rule);
            let pattern = Pattern::new(&rule.strip_prefix('/').unwrap_or(rule).replace("[^", "[!"));
            let Some(pattern) = pattern.ok().filter(|_| !text.contains("**")) else {
                return Err(Fault::new(file.line(line), "Helm refuses this pattern; it has no `**`"));
            };
            rules.push(Rule {
                pattern,
                is_negated: text.starts_with('!'),
                is_for_directories: text.ends_with('/'),
                is_for_paths: rule.contains('/'),
            });
        }
        Ok(Self(rules))
    }

    /// `name` is a path from the chart's directory.
    pub fn excludes(&self, name: &str, is_directory: bool) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let file_name = path::file_name(name);
        let applies = |rule: &Rule| {
            (is_directory || !rule.is_for_directories)
                && rule.pattern.matches_with(if rule.is_for_paths { name } else { file_name }, options)
        };
        (path::parent(name) == "templates" && file_name.starts_with('.'))
            || self.0.iter().any(|it| applies(it) != it.is_negated)
    }
}
