//! Version ranges.

/// The highest of `tags` in a range as Masterminds/semver, which the controllers use, writes it.
pub fn highest_tag(range: &str, tags: Vec<String>) -> Option<String> {
    let alternatives: Vec<_> = range.split("||").filter_map(requirement).collect();
    let versions = tags.into_iter().filter_map(|tag| Some((lenient_version(&tag)?, tag)));
    versions.filter(|(version, _)| alternatives.iter().any(|it| it.matches(version))).max().map(|(_, tag)| tag)
}

fn requirement(range: &str) -> Option<semver::VersionReq> {
    let range = range.split_once(" - ").map_or(range.to_owned(), |(low, high)| format!(">={low} <={high}"));
    let mut comparators = Vec::new();
    let mut operator = "";
    for word in range.split([' ', ',']).filter(|word| !word.is_empty()) {
        let (prefix, version) = word.split_at(word.find(|c| !"<>=~^".contains(c)).unwrap_or(word.len()));
        operator = if prefix.is_empty() { operator } else { prefix };
        match version.trim_start_matches('v') {
            "" => continue,
            "*" | "x" | "X" => comparators.push(">=0.0.0".to_owned()),
            // Cargo would read a bare version as a caret range.
            version => comparators.push(format!("{}{version}", if operator.is_empty() { "=" } else { operator })),
        }
        operator = "";
    }
    comparators.join(",").parse().ok()
}

fn lenient_version(tag: &str) -> Option<semver::Version> {
    let version = tag.trim_start_matches('v');
    ["", ".0", ".0.0"].iter().find_map(|padding| format!("{version}{padding}").parse().ok())
}

/// Whether `version` names one version, so that what it stands for may be kept.
pub fn is_exact(version: &str) -> bool {
    version.starts_with("sha256:") || version.trim_start_matches('v').parse::<semver::Version>().is_ok()
}

/// The version that Helm picks: the one so named, else the highest in the range.
pub fn pick(wanted: &str, versions: Vec<String>) -> Option<String> {
    match versions.iter().any(|version| version == wanted) {
        true => Some(wanted.into()),
        false => highest_tag(if wanted.is_empty() { "*" } else { wanted }, versions),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_picks_its_highest_tag() {
        let pick =
            |range| highest_tag(range, ["v1.0.0", "v1.2", "1.3.0-rc.1", "v2.0.1", "latest"].map(String::from).into());
        for (range, tag) in
            [("1.x", "v1.2"), (">= 1.0.0 <2", "v1.2"), ("1.0.0", "v1.0.0"), ("*", "v2.0.1"), ("~1.0 || v3", "v1.0.0")]
        {
            assert_eq!(pick(range).as_deref(), Some(tag), "{range}");
        }
        assert_eq!(pick("3.x"), None);
    }
}
