//! Which subcharts a release renders. Each is given one more template, so that Helm itself says which are switched on
//! and under what alias, even of those that give no object.

use ecow::{EcoString, eco_format};

use super::package::{File, Package};
use crate::kustomize::{Naming, SeenChart};
use crate::manifest::{Node, Span};
use crate::snapshot::path;

const TEMPLATE: &str = "templates/prunelint-roll-call.yaml";
const ANSWER: &str = "present: true";

/// For the subchart at `directory` among the package's files.
pub fn template(directory: &str, span: Span) -> (String, File) {
    (path::child(directory, TEMPLATE), File::made_up(ANSWER.into(), span))
}

/// Whether the file that Helm calls `shown` is that template, given what it printed.
pub fn is_answer(shown: &str, output: &str) -> bool {
    shown.ends_with(TEMPLATE) && output.trim() == ANSWER
}

/// The subchart that answers as `shown`. `values` are the release's, over the chart's defaults.
pub fn answered(shown: &str, package: &Package, values: &Node) -> Option<SeenChart> {
    let directory = package.path_of(shown)?.strip_suffix(TEMPLATE)?.trim_end_matches(['/', '+']);
    let (name, values) = subchart(shown.strip_suffix(TEMPLATE)?, path::file_name(directory), values)?;
    Some(SeenChart { name, naming: Naming::default(), values: Some(values) })
}

/// The charts that need not answer: the one at the top, and the libraries, of which Helm prints nothing.
pub fn silent(package: &Package) -> Vec<SeenChart> {
    let chart = |name, values| SeenChart { name, naming: Naming::default(), values };
    let libraries = package.libraries.iter().flat_map(|name| {
        let aliases = package.aliases.iter().filter(move |(_, it)| *it == name);
        aliases.map(|(alias, _)| called(name, alias)).chain([name.clone()])
    });
    let libraries = libraries.map(|name| chart(name, Some(Node::empty_map(package.span))));
    libraries.chain([chart(package.name.clone(), None)]).collect()
}

/// What the subchart `name` at Helm's path `top/charts/KEY/charts/KEY/` is called, and its part of `values`.
pub fn subchart(shown: &str, name: &str, values: &Node) -> Option<(EcoString, Node)> {
    let keys: Vec<_> = shown.split_terminator('/').skip(2).step_by(2).collect();
    let own = keys.iter().try_fold(values, |node, key| node.get(key)).cloned();
    Some((called(name, keys.last()?), own.unwrap_or(Node::empty_map(values.span))))
}

pub fn called(name: &str, alias: &str) -> EcoString {
    if name == alias { name.into() } else { eco_format!("{name} as {alias}") }
}
