//! Entries that name something outside the repository.

use super::{InputKind, Reason, Unseen};
use crate::manifest::Span;

/// Whether kustomize takes `entry` for a URL or a Git repository.
pub fn is_remote(entry: &str) -> bool {
    let starts_with =
        |text: &str, prefix: &str| text.get(..prefix.len()).is_some_and(|s| s.eq_ignore_ascii_case(prefix));
    let entry = if starts_with(entry, "git::") { &entry[5..] } else { entry };
    let has_user = entry.split_once('@').is_some_and(|(user, rest)| {
        user.starts_with(|c: char| c.is_ascii_alphabetic())
            && user.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && rest.contains('/')
    });
    let prefixes = ["https://", "http://", "ssh://", "file://", "github.com/", "github.com:"];
    has_user || prefixes.iter().any(|prefix| starts_with(entry, prefix))
}

pub fn unseen(url: &str, reason: Reason, span: Span) -> Unseen {
    let url = without_credentials(url);
    Unseen::new(InputKind::RemoteBase, name(&url), &url, reason, span)
}

/// A token in a URL must not reach a report.
fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| !scheme.ends_with("ssh")) else {
        return url.into();
    };
    let host = rest.split('/').next().unwrap_or_default().rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host..])
}

/// `url` without whatever an update changes: its query, a ref in its path, version numbers.
fn name(url: &str) -> String {
    let mut segments: Vec<&str> = url.split('?').next().unwrap_or_default().split('/').collect();
    let reference = match segments[..] {
        [_, "", "raw.githubusercontent.com", _, _, "refs", "heads" | "tags", _, _, ..] => 5..8,
        [_, "", "raw.githubusercontent.com", _, _, _, _, ..] => 5..6,
        [_, "", "github.com", _, _, "raw", "refs", "heads" | "tags", _, _, ..] => 6..9,
        [_, "", "github.com", _, _, "raw", _, _, ..] => 6..7,
        [_, "", "github.com", _, _, "releases", "download", _, _, ..] => 7..8,
        [_, "", "github.com", _, _, "releases", "latest", "download", _, ..] => 6..7,
        _ => 0..0,
    };
    segments.drain(reference);
    let is_file = [".yaml", ".yml", ".json"].iter().any(|suffix| segments.last().is_some_and(|s| s.ends_with(suffix)));
    if !is_file {
        return segments.join("/");
    }
    let path = segments.split_off(segments.len().min(3));
    let path = path.into_iter().filter(|segment| !is_commit(segment)).map(without_version);
    segments.into_iter().map(String::from).chain(path.filter(|rest| !rest.is_empty())).collect::<Vec<_>>().join("/")
}

fn is_commit(segment: &str) -> bool {
    segment.len() == 40 && segment.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `operator-v1.2.3.yaml` is `operator.yaml`, and `v1.2.3-rc.1` is nothing.
fn without_version(segment: &str) -> String {
    let (stem, extension) = match segment.rfind('.') {
        Some(dot) if segment[dot + 1..].bytes().all(|byte| byte.is_ascii_alphabetic()) => segment.split_at(dot),
        _ => (segment, ""),
    };
    let is_version = |word: &str| {
        let number = word.strip_prefix('v').unwrap_or(word);
        number.contains('.') && number.split('.').all(|part| part.parse::<u64>().is_ok())
    };
    let is_prerelease = |word: &str| ["rc", "alpha", "beta"].iter().any(|stage| word.starts_with(stage));
    let mut words: Vec<&str> = stem.split('-').collect();
    if let Some(at) = words.iter().position(|word| is_version(word)) {
        words.drain(at..=at + usize::from(words.get(at + 1).is_some_and(|word| is_prerelease(word))));
    }
    words.join("-") + extension
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_update_keeps_the_name() {
        for (url, expected) in [
            ("github.com/o/r//deploy?ref=v1.2.0", "github.com/o/r//deploy"),
            ("git@example.com:o/r.git//v1.2?version=x", "git@example.com:o/r.git//v1.2"),
            ("https://raw.githubusercontent.com/o/r/stable/a.yaml", "https://raw.githubusercontent.com/o/r/a.yaml"),
            ("https://github.com/o/r/releases/download/x/a.yaml", "https://github.com/o/r/releases/download/a.yaml"),
            ("https://example.com/v1.2.3-rc.1/op-1.2.3-crds.yaml", "https://example.com/op-crds.yaml"),
            ("https://me:token@example.com/a.yaml", "https://example.com/a.yaml"),
        ] {
            assert!(is_remote(url), "{url}");
            assert_eq!(name(&without_credentials(url)), expected);
        }
        assert!(!is_remote("../base") && !is_remote("me@home.yaml"));
    }
}
