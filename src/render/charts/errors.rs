//! Turns Helm's error into a fault at the line to look at, with no value quoted.

use ecow::{EcoString, eco_format};

use super::package::Package;
use super::{LoadError, Release};
use crate::helm::template::ErrorKind;
use crate::helm::{Error, File};
use crate::kustomize::Reason;
use crate::manifest::{Fault, Node, ScalarKind};

/// Lines above a failure in which a question to the cluster is taken for its cause.
const NEARBY_LINES: usize = 4;
const MESSAGE_CHARACTERS: usize = 300;
/// Shorter values are too common in prose to be masked.
const SHORTEST_MASKED: usize = 4;

pub fn explain(error: &Error, package: &Package, release: &Release, values: &Node) -> LoadError {
    let (span, words) = match error {
        Error::Chart(fault) => return fault.clone().into(),
        Error::KubeVersion(_) if release.kube_version.is_empty() => return LoadError::Unseen(Reason::KubeVersion),
        Error::Schema(keys) => {
            let nodes = keys.iter().scan(values, |node, key| {
                *node = node.get(key).or_else(|| node.items().get(key.parse::<usize>().ok()?))?;
                Some(node.span)
            });
            (nodes.last().unwrap_or(values.span), eco_format!("{error}"))
        }
        Error::Output(_, file, _) => (file.span, eco_format!("{error}")),
        Error::Template(cause, trace) => {
            let is_execution = cause.kind == ErrorKind::Execution;
            if is_execution && trace.iter().any(|(_, file, line)| asks_the_cluster(file, *line)) {
                return LoadError::Unseen(Reason::Lookup);
            }
            let words = match is_execution {
                true if release.has_secrets => "its words are withheld, since the values come from a Secret".into(),
                true => masked(&cause.message, values, package),
                false => cause.message.clone(),
            };
            match (trace.first(), trace.iter().find(|(_, file, _)| file.has_lines)) {
                (Some((_, file, line)), _) if file.has_lines => (file.line(*line), words),
                (Some((name, file, line)), caller) => (
                    caller.map_or(file.span, |(_, file, line)| file.line(*line)),
                    eco_format!("{name}:{line}: {words}"),
                ),
                (None, _) => (release.span, words),
            }
        }
        _ => (release.span, eco_format!("{error}")),
    };
    Fault { span, message: eco_format!("Helm fails: {words}"), is_past_a_limit: error.is_past_a_limit() }.into()
}

fn asks_the_cluster(template: &File, line: u32) -> bool {
    let text = String::from_utf8_lossy(&template.bytes);
    let mut nearby = text.lines().take(line as usize).skip((line as usize).saturating_sub(NEARBY_LINES + 1));
    nearby.any(|line| line.contains(".Capabilities.") || line.contains("lookup \""))
}

/// On one line, and without the release's values or the chart's defaults: any of them may be on its way into a Secret.
fn masked(text: &str, values: &Node, package: &Package) -> EcoString {
    let charts = package.chart.family();
    // A default that a template spells out, such as `password`, is one of the chart's own words.
    let is_own_word = |value: &str| {
        let mut templates = charts.iter().flat_map(|chart| &chart.files).filter(|it| it.name.starts_with("templates/"));
        templates.any(|it| memchr::memmem::find(&it.bytes, value.as_bytes()).is_some())
    };
    let mut strings: Vec<_> = charts.iter().flat_map(|chart| strings(&chart.defaults)).collect();
    strings.retain(|value| value.len() >= SHORTEST_MASKED && text.contains(value.as_str()) && !is_own_word(value));
    strings.extend(self::strings(values));
    strings.retain(|value| value.len() >= SHORTEST_MASKED);
    strings.sort_by_key(|value| std::cmp::Reverse(value.len()));
    let text = strings.iter().fold(text.to_owned(), |text, value| text.replace(value.as_str(), "***"));
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MESSAGE_CHARACTERS).collect()
}

/// Every string in `values`.
fn strings(values: &Node) -> Vec<EcoString> {
    let mut found = Vec::new();
    values.visit(&mut |node| {
        let string = node.as_scalar().filter(|it| it.kind == ScalarKind::String && !it.text.is_empty());
        found.extend(string.map(|it| it.text.clone()));
    });
    found
}
