//! Which version is meant.

use crate::helm::version::{Range, Version};

/// The highest of `tags` in a range.
pub fn highest_tag<T: AsRef<str>>(range: &str, tags: impl IntoIterator<Item = T>) -> Option<T> {
    Range::parse(if range.is_empty() { "*" } else { range })?.highest(tags)
}

/// Whether `version` names one version, so that what it stands for may be kept.
pub fn is_exact(version: &str) -> bool {
    let numbers = version.split(['-', '+', '_']).next().unwrap_or_default();
    version.starts_with("sha256:")
        || numbers.split('.').count() == 3 && Version::parse(&version.replace('_', "+")).is_some()
}

pub fn is_range(version: &str) -> bool {
    version.is_empty() || !is_exact(version) && Range::parse(version).is_some()
}

/// The version that Helm picks: the one so named, else the highest in the range.
pub fn pick<'a>(wanted: &str, versions: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    versions.clone().find(|version| *version == wanted).or_else(|| highest_tag(wanted, versions))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_ranges_and_other_tags_are_told_apart() {
        assert!(["1.2.3", "v1.2.3-rc.1", "1.2.3_up4.5", "sha256:ab"].iter().all(|it| is_exact(it) && !is_range(it)));
        assert!(["", "1.2", "1.2.x", "^1.2.3", "1.0.0 - 2.0.0"].iter().all(|it| is_range(it) && !is_exact(it)));
        assert!(["latest", "main-4f2a"].iter().all(|it| !is_range(it) && !is_exact(it)));
    }
}
