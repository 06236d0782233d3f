//! Which files are manifest files, and what they hold when nothing builds them.

use std::collections::BTreeSet;

use crate::controllers;
use crate::jsonnet;
use crate::kustomize::FILE_NAMES;
use crate::manifest::{self, Node, Object, Origin, ParseCache, Span};
use crate::render::CHART_FILE;
use crate::snapshot::{EntryKind, Files, path};

/// The API groups of tools that keep their own settings in the shape of an object. No cluster serves them.
const TOOL_GROUPS: [&str; 12] = [
    "backstage.io",
    "scaffolder.backstage.io",
    "chainsaw.kyverno.io",
    "cli.kyverno.io",
    "eksctl.io",
    "k0sctl.k0sproject.io",
    "k3d.io",
    "kind.x-k8s.io",
    "ksail.io",
    "kustomize.config.k8s.io",
    "kuttl.dev",
    "skaffold",
];

pub fn is_manifest_file(files: &dyn Files, file: &str, parser: &ParseCache) -> bool {
    let is_data = path::is_yaml(file) || file.ends_with(".json");
    files.is_file(file)
        && (FILE_NAMES.contains(&path::file_name(file))
            || jsonnet::is_source(file)
            || (may_be_of_a_chart(file) && chart_of(files, file).is_some())
            || (is_data && !documents(files, file, parser).is_empty()))
}

/// Whether a file of this name could be one, wherever it lies.
pub fn has_a_manifests_name(file: &str) -> bool {
    may_be_of_a_chart(file)
        || file.ends_with(".json")
        || jsonnet::is_source(file)
        || FILE_NAMES.contains(&path::file_name(file))
}

fn may_be_of_a_chart(file: &str) -> bool {
    path::is_yaml(file) || [".tpl", ".tgz", ".helmignore"].iter().any(|suffix| file.ends_with(suffix))
}

/// The directory of the chart that `file` is part of. A subchart counts as the chart around it.
pub fn chart_of<'a>(files: &dyn Files, file: &'a str) -> Option<&'a str> {
    let is_chart = |directory: &&str| files.is_file(&path::child(directory, CHART_FILE));
    let nearest = path::upwards(path::parent(file)).chain([""]).find(is_chart);
    let around = |chart: &&'a str| {
        Some(path::parent(chart)).filter(|it| path::file_name(it) == "charts").map(path::parent).filter(is_chart)
    };
    std::iter::successors(nearest, around).last()
}

/// The objects as they are written. Of a file that is no YAML, such as a template, only their kinds and names.
pub fn documents(files: &dyn Files, file: &str, parser: &ParseCache) -> Vec<Object> {
    let bytes = files.read(file).unwrap_or_default();
    if !manifest::mentions(&bytes, ["apiVersion"]) {
        return Vec::new();
    }
    let parsed = parser.documents(files, file).ok().filter(|_| chart_of(files, file).is_none());
    let mut objects: Vec<_> = match parsed {
        Some(documents) => {
            documents.iter().flat_map(|it| manifest::objects(std::slice::from_ref(it)).unwrap_or_default()).collect()
        }
        None => outlines(&String::from_utf8_lossy(&bytes), Span::start_of(file)),
    };
    // Nor is a part of an owner, which a script may lay over the whole.
    let is_a_patch = |it: &Object| it.node.get("$patch").is_some() || is_part_of_an_owner(it);
    objects.retain(|it| !it.api_version().is_empty() && !TOOL_GROUPS.contains(&it.group()) && !is_a_patch(it));
    objects
}

fn is_part_of_an_owner(object: &Object) -> bool {
    object.node.get("spec").is_some()
        && controllers::name_of(&object.id()).is_some()
        && controllers::scan(object).candidates.is_empty()
}

fn outlines(text: &str, start: Span) -> Vec<Object> {
    let lines: Vec<_> = (1..).zip(text.lines()).collect();
    let outline = |lines: &[(u32, &str)]| {
        let field = |key: &str| {
            lines.iter().find_map(|(number, line)| {
                let value = line.strip_prefix(key)?.split(" #").next()?.trim().trim_matches(['"', '\'']);
                Some(Node::string(value, start.at_line(*number)))
            })
        };
        let (kind, span) = (field("kind:")?, field("apiVersion:")?.span);
        let metadata = Node::map([("name", field("  name:")?)], span);
        let mut object = Object::new(Node::map(
            [("apiVersion", field("apiVersion:")?), ("kind", kind), ("metadata", metadata)],
            span,
        ));
        object.provenance.origin = Origin::Template;
        Some(object)
    };
    lines.split(|(_, line)| line.starts_with("---")).filter_map(outline).collect()
}

/// The values files in a chart's directory that are for one environment each.
pub fn values_variants(files: &dyn Files, chart: &str, parser: &ParseCache) -> Vec<String> {
    const OWN: [&str; 5] = [CHART_FILE, "values.yaml", "templates", "charts", "crds"];
    let keys = |file: &str| -> BTreeSet<_> {
        let documents = parser.documents(files, file).unwrap_or_default();
        documents.iter().flat_map(|it| it.fields()).map(|field| field.key.clone()).collect()
    };
    let (defaults, mut found) = (keys(&path::child(chart, "values.yaml")), Vec::new());
    files.walk(chart, &mut |file, entry| {
        let relative = path::strip(file, chart).unwrap_or(file);
        let is_example = relative
            .split(['/', '-', '.', '_'])
            .any(|it| matches!(it, "example" | "examples" | "sample" | "ci" | "tests"));
        let is_open = !OWN.contains(&relative) && !relative.starts_with('.') && !is_example;
        if is_open && entry.kind == EntryKind::File && path::is_yaml(file) {
            let own = keys(file);
            let is_for_it = path::file_name(file).contains("values") || !own.is_disjoint(&defaults);
            found.extend((is_for_it && !own.contains("apiVersion") && !own.contains("sops")).then(|| file.to_owned()));
        }
        is_open
    });
    found
}
