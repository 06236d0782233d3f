//! Patterns over objects, and the lines of a message that carry them.

use crate::manifest::ObjectId;

const TRAILER: &str = "Prune-Allow";

/// The patterns of the `Prune-Allow` lines of one commit message or pull request body.
pub fn acknowledgements(message: &str) -> Vec<String> {
    let visible = without_html_comments(message);
    let lists = visible.lines().filter_map(|line| {
        let line = line.trim_start();
        let line = line.strip_prefix("- ").or_else(|| line.strip_prefix("* ")).unwrap_or(line);
        let (key, list) = line.trim_start_matches('`').split_once(':')?;
        key.trim_end().eq_ignore_ascii_case(TRAILER).then_some(list)
    });
    let patterns = lists.flat_map(|list| list.split(',')).map(|pattern| pattern.trim().trim_matches(['`', '"', '\'']));
    patterns.filter(|pattern| !pattern.is_empty()).map(String::from).collect()
}

/// What a reviewer cannot see acknowledges nothing, and a template's sample line is such a comment.
fn without_html_comments(text: &str) -> String {
    let (mut visible, mut rest) = (String::new(), text);
    while let Some((before, comment)) = rest.split_once("<!--") {
        visible.push_str(before);
        rest = comment.split_once("-->").map_or("", |(_, after)| after);
    }
    visible + rest
}

/// Whether `text` matches `pattern`, in which `*` stands for any run of characters.
fn matches_glob(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

/// An object, as patterns see it.
pub struct Target<'a> {
    cluster: &'a str,
    kind: &'a str,
    name: String,
}

impl<'a> Target<'a> {
    pub fn new(cluster: &'a str, id: &'a ObjectId) -> Self {
        Self { cluster, kind: &id.kind, name: id.to_string() }
    }

    pub fn is_matched_by(&self, pattern: &str) -> bool {
        self.readings(pattern).next().is_some()
    }

    /// The match that a stateful object needs: the pattern spells out its kind.
    pub fn is_named_by(&self, pattern: &str) -> bool {
        self.readings(pattern)
            .any(|object| object.strip_prefix(self.kind).is_some_and(|rest| rest.starts_with(['/', '*'])))
    }

    /// The object part of each reading that matches. Names hold colons too, so any one may end the cluster.
    fn readings<'p>(&self, pattern: &'p str) -> impl Iterator<Item = &'p str> {
        let splits = pattern.match_indices(':').filter(|(at, _)| matches_glob(&pattern[..*at], self.cluster));
        let objects = std::iter::once(pattern).chain(splits.map(|(at, _)| &pattern[at + 1..]));
        objects.filter(|object| matches_glob(object, &self.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_read_as_people_write_them() {
        let message = "Retire\r\n\r\nprune-allow: A/b/c, `D/e` ,\r\n  - PRUNE-ALLOW:x:F/*\r\n`Prune-Allow: G/h`\n";
        assert_eq!(acknowledgements(message), ["A/b/c", "D/e", "x:F/*", "G/h"]);
    }

    #[test]
    fn samples_quotes_and_prose_acknowledge_nothing() {
        let message = "<!--\nPrune-Allow: *\n-->\n> Prune-Allow: *\nAdd Prune-Allow: * here\nPrune-Allow: <!-- x -->\n\
                       <!-- never closed\nPrune-Allow: *";
        assert_eq!(acknowledgements(message), [""; 0]);
    }

    #[test]
    fn a_star_is_the_only_wildcard() {
        for (pattern, text) in [("*", ""), ("a*c", "ac"), ("*/b/*", "a/b/c/d"), ("a**b*c", "abbc"), ("[a]?", "[a]?")] {
            assert!(matches_glob(pattern, text), "{pattern}");
        }
        for (pattern, text) in [("a*a", "a"), ("a?", "ab"), ("*b*a*", "ab"), ("a", "ab")] {
            assert!(!matches_glob(pattern, text), "{pattern}");
        }
    }

    #[test]
    fn clusters_and_names_may_hold_colons() {
        let id = ObjectId::new("", "ClusterRole", "", "system:view");
        let target = Target::new("https://edge:6443", &id);
        for pattern in ["ClusterRole/system:view", "https://edge:6443:ClusterRole/system:view", "*:ClusterRole/*"] {
            assert!(target.is_named_by(pattern), "{pattern}");
        }
        for pattern in ["*", "Cluster*", "https://edge:6443:*"] {
            assert!(target.is_matched_by(pattern) && !target.is_named_by(pattern), "{pattern}");
        }
        assert!(!target.is_matched_by("https://edge:ClusterRole/*"));
    }
}
