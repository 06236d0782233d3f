//! Whether an unseen chart comes from somebody else than before, and not just from another mirror.

use std::collections::BTreeSet;

use crate::render::Owner;

/// Parts of an address that say nothing of who is behind it.
const COMMON: [&str; 22] = [
    "chart",
    "charts",
    "helm",
    "oci",
    "repo",
    "repository",
    "stable",
    "release",
    "releases",
    "registry",
    "www",
    "com",
    "org",
    "net",
    "dev",
    "github",
    "gitlab",
    "ghcr",
    "quay",
    "docker",
    "public",
    "mirror",
];

pub fn has_changed(before: &Owner, after: &Owner, chart: &str) -> bool {
    let [old, new] =
        [before, after].map(|owner| BTreeSet::from_iter(addresses(owner).into_iter().flat_map(|it| names(it, chart))));
    let is_kept = old.iter().any(|old| new.iter().any(|new| old.contains(new) || new.contains(old)));
    !old.is_empty() && !new.is_empty() && !is_kept
}

fn addresses(owner: &Owner) -> Vec<&str> {
    let mut found = Vec::new();
    for input in owner.render_inputs.iter().flat_map(|input| &input.node) {
        found.extend(Some(input.text()).filter(|text| text.contains("://")));
        let sources = input.items().iter().chain([input]).filter(|source| source.at("chart").is_some());
        found.extend(sources.map(|source| source.text_at("repoURL")));
    }
    found
}

/// The words that may name the publisher. A registry hosts many, so there the path alone tells.
fn names<'a>(address: &'a str, chart: &str) -> Vec<&'a str> {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let words = |text: &'a str| -> Vec<&'a str> {
        let all = text.split(|it: char| !it.is_ascii_alphanumeric());
        all.filter(|word| word.len() > 2 && !COMMON.contains(word)).collect()
    };
    let path = rest.split_once('/').map_or("", |(_, path)| path).trim_end_matches('/');
    let in_path = words(path.strip_suffix(chart).unwrap_or(path));
    if address.starts_with("http") || in_path.is_empty() {
        [words(rest.split('/').next().unwrap_or(rest)), in_path].concat()
    } else {
        in_path
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_publisher_is_named_by_its_host_or_its_place_in_a_registry() {
        assert_eq!(names("https://charts.acme.io", "db"), ["acme"]);
        assert_eq!(names("https://acme.github.io/helm-charts/", "db"), ["acme"]);
        assert_eq!(names("oci://registry.example.com/acme/charts/db", "db"), ["acme"]);
    }
}
