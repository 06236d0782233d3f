//! Turns Helm's error into a fault at the line to look at, with no value quoted.

use ecow::{EcoString, eco_format};

use super::package::Package;
use super::{LoadError, Release};
use crate::helm::template::ErrorKind;
use crate::helm::{Error, File};
use crate::kustomize::Reason;
use crate::manifest::{Fault, Node, ScalarKind};

/// A `lookup` or `.Capabilities` within this many lines above a failure is taken for its cause.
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
                *node = node.child(key)?;
                Some(node.span)
            });
            (nodes.last().unwrap_or(values.span), eco_format!("{error}"))
        }
        Error::Output(_, _, fault) => (fault.span, eco_format!("{error}")),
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
            // A file in an archive has no lines here, so the fault stands at the nearest caller that does.
            let here = trace.iter().find(|(_, file, _)| file.has_lines).map(|(_, file, line)| file.line(*line));
            match trace.first().filter(|(_, file, _)| !file.has_lines) {
                Some((name, file, line)) => (here.unwrap_or(file.span), eco_format!("{name}:{line}: {words}")),
                None => (here.unwrap_or(release.span), words),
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
    let charts = package.chart.with_subcharts();
    // A default that a template spells out, such as `password`, is one of the chart's own words.
    let is_own_word = |value: &str| {
        let mut templates = charts.iter().flat_map(|chart| &chart.files).filter(|it| it.name.starts_with("templates/"));
        templates.any(|it| memchr::memmem::find(&it.bytes, value.as_bytes()).is_some())
    };
    let mut strings = Vec::new();
    for (tree, is_default) in charts.iter().map(|chart| (&chart.defaults, true)).chain([(values, false)]) {
        let is_masked = |it: &str| it.len() >= SHORTEST_MASKED && text.contains(it) && !(is_default && is_own_word(it));
        let is_string = |node: &Node| node.as_scalar().is_some_and(|it| it.kind == ScalarKind::String);
        tree.visit(&mut |node| strings.extend(Some(node.text()).filter(|it| is_string(node) && is_masked(it))));
    }
    strings.sort_by_key(|value| std::cmp::Reverse(value.len()));
    let text = strings.iter().fold(text.to_owned(), |text, value| text.replace(value, "***"));
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MESSAGE_CHARACTERS).collect()
}
