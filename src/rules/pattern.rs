//! Patterns over objects.

use super::prelude::*;

/// Whether `text` matches `pattern`, in which `*` stands for any run of characters.
fn matches_glob(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

/// An object and its cluster, to match `Prune-Allow` patterns against.
pub struct MatchTarget<'a> {
    cluster: &'a str,
    kind: &'a str,
    name: String,
}

impl<'a> MatchTarget<'a> {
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

    /// Whether a pattern that does not match would, but for letter case, a missing part or words after it.
    pub fn is_meant_by(&self, pattern: &str) -> bool {
        let word = pattern.split_whitespace().next().unwrap_or_default().to_lowercase();
        let (word, name) = (word.trim_end_matches(['.', ';']), self.name.to_lowercase());
        let with_namespace = word.replacen('/', "/*/", 1);
        [word, &with_namespace, &format!("*/{word}")].iter().any(|reading| matches_glob(reading, &name))
    }

    pub fn name(&self) -> &str {
        &self.name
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
        let target = MatchTarget::new("https://edge:6443", &id);
        for pattern in ["ClusterRole/system:view", "https://edge:6443:ClusterRole/system:view", "*:ClusterRole/*"] {
            assert!(target.is_named_by(pattern), "{pattern}");
        }
        for pattern in ["*", "Cluster*", "https://edge:6443:*"] {
            assert!(target.is_matched_by(pattern) && !target.is_named_by(pattern), "{pattern}");
        }
        assert!(!target.is_matched_by("https://edge:ClusterRole/*"));
    }
}
