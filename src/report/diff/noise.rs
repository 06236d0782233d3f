//! Differences that only echo another: a checksum of a ConfigMap, a chart's version in a label, a generated name,
//! SOPS's records.

use super::fields::Difference;
use crate::report::prelude::*;

const VERSION_LABELS: [&str; 4] = ["helm.sh/chart", "chart", "app.kubernetes.io/version", "app.kubernetes.io/chart"];
/// kustomize's, which leaves out vowels and the digits that look like them.
const HASH_ALPHABET: &str = "2456789bcdfghkmt";
const HASH_LENGTH: usize = 10;

pub fn is_noise(Difference { path, before, after }: &Difference) -> bool {
    // A selector and a claim's template cannot be changed, so there a version matters.
    if path.contains("elector") || path.contains("volumeClaimTemplates") {
        return false;
    }
    let key_in = |section| path.split_once(section).map(|(_, key): (_, &str)| key.trim_matches(['.', '[', '"', ']']));
    let is_checksum = |key: &str| key.contains("checksum") || key.ends_with("hash");
    let stems = [before, after].map(|side| side.as_ref().and_then(without_hash));
    path.starts_with("sops.")
        || key_in("metadata.labels").is_some_and(|key| VERSION_LABELS.contains(&key))
        || key_in("metadata.annotations").is_some_and(|key| is_checksum(&key.to_ascii_lowercase()))
        || (path.to_ascii_lowercase().ends_with("name") && stems[0].is_some() && stems[0] == stems[1])
}

fn without_hash(name: &Node) -> Option<&str> {
    let (stem, hash) = name.text().rsplit_once('-')?;
    (hash.len() == HASH_LENGTH && hash.chars().all(|it| HASH_ALPHABET.contains(it))).then_some(stem)
}
