//! Turns a failed run of `helm` into a fault at the line to look at, with no value quoted.

use ecow::{EcoString, eco_format};

use super::package::{File, Package};
use super::{Obstacle, Release, values};
use crate::kustomize::Reason;
use crate::limits::MAX_SECONDS;
use crate::manifest::{Fault, Node};
use crate::process::Error;

/// Lines above a failure in which a question to the cluster is taken for its cause.
const NEARBY_LINES: usize = 4;
const MESSAGE_CHARACTERS: usize = 300;
/// Shorter values are too common in prose to be masked.
const SHORTEST_MASKED: usize = 4;

pub fn explain(error: &Error, package: &Package, release: &Release, values: &Node) -> Obstacle {
    let complaint = match error {
        Error::Missing => {
            return Obstacle::Unseen(Reason::HelmUnusable("is not on PATH; install it to see inside charts".into()));
        }
        Error::Broken(_) => return Obstacle::Unseen(Reason::HelmUnusable(eco_format!("{error}"))),
        Error::TooSlow(_) => {
            return Fault::past_limit(release.span, eco_format!("`helm` {error}, which {MAX_SECONDS} replaces")).into();
        }
        // Go's own words, as when the system refuses it memory. Another time it would have shown the chart.
        Error::Failed(text) if text.lines().any(|line| line.starts_with("fatal error: ")) => {
            return Fault::new(release.span, "`helm` crashed, as it does under the limit of a low `ulimit -v`").into();
        }
        Error::Failed(text) => text.split_once("Error: ").map(|(_, complaint)| complaint),
        _ => return Fault::new(release.span, eco_format!("`helm` {error}")).into(),
    };
    let Some(complaint) = complaint.and_then(|text| text.split("\n\nUse --debug").next()) else {
        return Obstacle::Unseen(Reason::HelmUnusable("failed without saying why".into()));
    };
    let failed = |span, words: &str| Obstacle::Failed(Fault::new(span, eco_format!("Helm fails: {words}")));
    let words = |text: &str| match release.has_secrets {
        true => "its words are withheld, since the values come from a Secret".into(),
        false => masked(text, values, package),
    };
    if complaint.starts_with("chart requires kubeVersion") && release.kube_version.is_empty() {
        Obstacle::Unseen(Reason::KubeVersion)
    } else if complaint.contains("don't meet the specifications of the schema") {
        // The rest of each line may quote the value.
        let pointer = complaint.split_once("- at '").and_then(|(_, rest)| rest.split_once('\'')).map_or("", |it| it.0);
        let key = pointer.trim_start_matches('/').replace('/', ".");
        let place = if key.is_empty() { String::new() } else { format!(" at `{key}`") };
        failed(values.span_at(&key), &format!("the values do not fit the chart's schema{place}"))
    } else if let Some((shown, _)) = complaint.strip_prefix("YAML parse error on ").and_then(|it| it.split_once(": ")) {
        failed(package.find(shown).map_or(release.span, |file| file.span), &format!("`{shown}` gives invalid YAML"))
    } else if let Some((place, file, line)) = last_place(complaint, package) {
        if asks_the_cluster(file, line) && !complaint.starts_with("parse error") {
            return Obstacle::Unseen(Reason::Lookup);
        }
        let rest = complaint.rsplit_once(place).map_or(complaint, |(_, rest)| rest);
        let rest = rest.split_once(">:").map_or(rest, |(_, cause)| cause).trim_start_matches([')', ':']);
        let prefix = if file.has_lines { String::new() } else { format!("{place}: ") };
        failed(file.line(line), &format!("{prefix}{}", words(rest)))
    } else {
        package.broken_defaults().map_or_else(|| failed(release.span, &words(complaint)), Obstacle::Failed)
    }
}

/// The innermost `chart/templates/file:line:column` that a complaint names.
fn last_place<'a>(complaint: &'a str, package: &'a Package) -> Option<(&'a str, &'a File, u32)> {
    complaint.rsplit([' ', '\n', '(', ')']).find_map(|word| {
        let mut parts = word.split(':');
        Some((word.trim_end_matches(':'), package.find(parts.next()?)?, parts.next()?.parse().ok()?))
    })
}

fn asks_the_cluster(template: &File, line: u32) -> bool {
    let text = String::from_utf8_lossy(&template.bytes);
    let mut nearby = text.lines().take(line as usize).skip((line as usize).saturating_sub(NEARBY_LINES + 1));
    nearby.any(|line| line.contains(".Capabilities.") || line.contains("lookup \""))
}

/// On one line, and without the release's values or the chart's defaults: any of them may be on its way into a Secret.
fn masked(text: &str, values: &Node, package: &Package) -> EcoString {
    let files = |wanted: fn(&str) -> bool| package.files.iter().filter(move |it| wanted(it.0)).map(|it| it.1);
    let defaults = files(|path| path.ends_with("values.yaml")).filter_map(|file| file.values().ok());
    // A default that a template spells out, such as `password`, is one of the chart's own words.
    let is_own_word = |value: &str| {
        files(|path| path.contains("templates/")).any(|it| memchr::memmem::find(&it.bytes, value.as_bytes()).is_some())
    };
    let mut strings: Vec<_> = defaults.flat_map(|defaults| values::strings(&defaults)).collect();
    strings.retain(|value| value.len() >= SHORTEST_MASKED && text.contains(value.as_str()) && !is_own_word(value));
    strings.extend(values::strings(values));
    strings.retain(|value| value.len() >= SHORTEST_MASKED);
    strings.sort_by_key(|value| std::cmp::Reverse(value.len()));
    let text = strings.iter().fold(text.to_owned(), |text, value| text.replace(value.as_str(), "***"));
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MESSAGE_CHARACTERS).collect()
}
