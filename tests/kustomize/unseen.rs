//! Remote bases, charts and plugins, and the options that govern what may be read.

use std::sync::Arc;

use prunelint::kustomize::{Build, ExternalSources, InputKind, Kustomize, Options, Reason, Unrendered};
use prunelint::manifest::{self, Fault, Node};
use prunelint::snapshot::{Files, MemoryFiles, Snapshot};

use crate::support::{self, tree};

const ALL: Options = Options { restrict_to_root: false, helm: true, plugins: true };

fn build(text: &str, options: Options) -> Result<Build, Fault> {
    support::engine().build_directory(&MemoryFiles::new(tree(text)), "top", options)
}

#[test]
fn the_rest_is_built_and_missing_targets_are_skipped() {
    let text = "\
>>> top/kustomization.yaml
resources: [../base]
patches: [patch: '{kind: Deployment, metadata: {name: far}}']
replicas: [{name: far, count: 2}]
replacements: [{source: {name: far}, targets: [select: {}]}]
vars: [{name: V, objref: {name: far}}]
configMapGenerator: [{name: far, behavior: merge}, {name: near}]
>>> base/kustomization.yaml
resources:
- https://example.com/o/r//deploy?ref=v1
";
    let Build { objects, unseen, .. } = build(text, ALL).unwrap();
    assert_eq!(objects.iter().map(|object| &*object.provenance.written_name).collect::<Vec<_>>(), ["near"]);
    assert_eq!((unseen[0].kind, &*unseen[0].name), (InputKind::RemoteBase, "https://example.com/o/r//deploy"));
    assert_eq!((unseen[0].span.line, unseen[0].included_by[0].to_string()), (2, "top/kustomization.yaml:1".into()));
}

#[test]
fn a_chart_s_version_covers_its_values() {
    let text = |value| {
        format!(
            ">>> top/kustomization.yaml\nhelmCharts: [{{name: c, repo: oci://r, valuesFile: v}}]\n>>> top/v\na: {value}\n"
        )
    };
    let [one, two] = [1, 2].map(|value| build(&text(value), ALL).unwrap().unseen.remove(0));
    assert_eq!((&*one.name, &*two.name, one.version == two.version), ("c", "c", false));
    assert!(build(&text(1), Options::default()).unwrap_err().message.contains("--enable-helm"));
}

#[test]
fn a_plugin_is_unseen_or_refused() {
    let text =
        ">>> top/kustomization.yaml\ngenerators: [g]\n>>> top/g\n{apiVersion: x/v1, kind: Sops, metadata: {name: s}}\n";
    assert_eq!(build(text, ALL).unwrap().unseen[0].name, "Sops/s");
    assert!(build(text, Options::default()).unwrap_err().message.contains("external plugin"));
}

#[test]
fn paths_stay_where_they_may() {
    let text = |entry| format!(">>> top/kustomization.yaml\nresources: [{entry}]\n>>> empty.yaml\n");
    assert!(build(&text("../empty.yaml"), ALL).is_ok());
    assert!(build(&text("../empty.yaml"), Options { restrict_to_root: true, ..ALL }).is_err());
    for entry in ["../../empty.yaml", "/empty.yaml"] {
        assert!(build(&text(entry), ALL).unwrap_err().message.contains("outside the repository"));
    }
}

/// One remote directory, and charts that are a ConfigMap named after their namespace.
struct World;

impl ExternalSources for World {
    fn remote(&self, _: &str) -> Result<(Snapshot, String), Reason> {
        let files = tree(">>> deploy/kustomization.yaml\nsecretGenerator: [name: far]\n");
        Ok((Arc::new(MemoryFiles::new(files)), "deploy".into()))
    }

    fn chart(
        &self,
        _: &dyn Files,
        _: &str,
        chart: &Node,
        _: Option<&Node>,
    ) -> Result<Result<Build, Unrendered>, Fault> {
        let text = format!("{{kind: ConfigMap, metadata: {{name: {}}}}}", chart.text_at("namespace"));
        let objects = manifest::objects(&support::parse(&text))?;
        Ok(Ok(Build { objects, ..Build::default() }))
    }
}

#[test]
fn what_the_outside_has_is_built_like_the_rest() {
    let files = MemoryFiles::new(tree(
        "\
>>> base/kustomization.yaml
resources: [github.com/o/r/deploy]
helmCharts: [name: c]
>>> a/kustomization.yaml
{resources: [../base], namespace: a}
>>> b/kustomization.yaml
{resources: [../base], namespace: b}
",
    ));
    let engine = Kustomize::new(Default::default(), Some(Arc::new(World)));
    for top in ["a", "b"] {
        let build = engine.build_directory(&files, top, ALL).unwrap();
        let ids: Vec<String> = build.objects.iter().map(|object| object.id().to_string()).collect();
        assert_eq!(ids, [format!("ConfigMap/{top}"), format!("Secret/{top}/far-46f8b28mk5")]);
    }
}
