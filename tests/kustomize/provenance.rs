//! The lines that blame follows, and the caches that must not change them.

use prunelint::kustomize::Options;
use prunelint::manifest::{self, Origin, Span};
use prunelint::snapshot::MemoryFiles;

use crate::support::{self, tree};

const BASE: &str = "\
>>> base/kustomization.yaml
resources:
- claim.yaml
>>> base/claim.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  namespace: shop
spec: {volumeMode: Block}
";

fn lines(spans: &[Span]) -> Vec<String> {
    spans.iter().map(Span::to_string).collect()
}

fn overlay(text: &str) -> prunelint::kustomize::Build {
    support::build(&tree(&format!("{BASE}>>> top/kustomization.yaml\nresources: [../base]\n{text}")), "top").unwrap()
}

/// The lines that named the first object, after the three of its manifest.
fn renamed_by(text: &str) -> Vec<String> {
    lines(&overlay(text).objects[0].provenance.named_by[3..])
}

#[test]
fn entries_are_listed_innermost_first() {
    let provenance = &overlay("").objects[0].provenance;
    assert_eq!(lines(&provenance.included_by), ["base/kustomization.yaml:2", "top/kustomization.yaml:1"]);
    assert_eq!((provenance.document.to_string(), &*provenance.written_name), ("base/claim.yaml:1".into(), "data"));
}

#[test]
fn each_way_of_naming_leaves_its_lines() {
    assert_eq!(
        renamed_by("namePrefix: a-\nnamespace: shop\n"),
        ["top/kustomization.yaml:3", "top/kustomization.yaml:2"]
    );
    assert!(renamed_by("commonLabels: {a: b}\n").is_empty());
    let patch = "patches:\n- target: {name: data}\n  path: p.yaml\n>>> top/p.yaml\n- op: add\n  path: /metadata/name\n  value: new\n";
    assert_eq!(renamed_by(patch), ["top/kustomization.yaml:3", "top/p.yaml:3"]);
    let component = "components: [../c]\n>>> c/kustomization.yaml\nkind: Component\nnameSuffix: -x\n";
    assert_eq!(renamed_by(component), ["top/kustomization.yaml:2", "c/kustomization.yaml:2"]);
    let replacement =
        "replacements:\n- source: {name: data, fieldPath: spec.volumeMode}\n  targets: [select: {name: data}]\n";
    assert_eq!(renamed_by(replacement), ["top/kustomization.yaml:3", "top/kustomization.yaml:4", "base/claim.yaml:6"]);
}

#[test]
fn patched_values_have_the_patch_s_lines_and_others_keep_theirs() {
    let build = overlay(
        "\
patches:
- target: {name: data}
  patch: |

    - {op: add, path: /spec/a, value: 1}
- target: {name: data}
  patch: |
    kind: Any
    metadata: {name: any}
    spec: {b: 2}
",
    );
    let spans = ["spec.a", "spec.b", "spec.volumeMode"].map(|path| build.objects[0].node.span_at(path));
    assert_eq!(lines(&spans), ["top/kustomization.yaml:6", "top/kustomization.yaml:11", "base/claim.yaml:6"]);
}

#[test]
fn a_generated_object_points_at_its_entry() {
    let build = overlay("configMapGenerator:\n- name: settings\n  literals: [k=v]\n");
    let provenance = &build.objects[0].provenance;
    assert_eq!(provenance.origin, Origin::Generator { hash: "bdg947hgcc".into() });
    assert_eq!((provenance.document.line, &*provenance.written_name), (3, "settings"));
}

#[test]
fn a_deletion_is_kept_through_overlays() {
    let files = "\
>>> middle/kustomization.yaml
resources: [../base]
patches:
- target: {name: data}
  path: gone.yaml
>>> middle/gone.yaml
kind: Any
metadata: {name: any}
$patch: delete
>>> top/kustomization.yaml
resources: [../middle]
";
    let build = support::build(&tree(&[BASE, files].concat()), "top").unwrap();
    let [(object, line)] = &build.deleted[..] else { panic!("{build:?}") };
    assert_eq!((build.objects.len(), object.name(), line.to_string()), (0, "data", "middle/gone.yaml:3".into()));
    assert_eq!(lines(&object.provenance.included_by[2..]), ["middle/kustomization.yaml:3", "top/kustomization.yaml:1"]);
}

#[test]
fn an_edited_kustomization_keeps_its_own_positions() {
    let (engine, files) = (support::engine(), MemoryFiles::new(tree(BASE)));
    let mut kustomization = engine.load(&files, "base").unwrap().unwrap();
    kustomization.set(&["namespace"], manifest::Node::string("other", Span::start_of("owner.yaml").at_line(9)));
    let object = engine.build(&files, "base", &kustomization, Options::default()).unwrap().objects.remove(0);
    assert_eq!((object.namespace(), lines(&object.provenance.named_by[3..])), ("other", vec!["owner.yaml:9".into()]));
    let again = engine.transform(vec![object], &support::parse("nameSuffix: -x")[0]).unwrap();
    assert_eq!(again.objects[0].name(), "data-x");
    assert!(engine.load(&files, "").unwrap().is_none());
}

#[test]
fn overlays_share_what_they_do_not_change() {
    let overlay = |name| format!(">>> {name}/kustomization.yaml\nresources: [../base]\nnamespace: {name}\n{PATCHES}");
    const PATCHES: &str = "\
patches:
- {target: {name: data}, patch: '{kind: Any, metadata: {name: any, labels: {a: b}}}'}
- {target: {name: data}, patch: '- {op: add, path: /more, value: 1}'}
";
    let (engine, files) = (support::engine(), MemoryFiles::new(tree(&[BASE, &overlay("a"), &overlay("b")].concat())));
    let [a, b] =
        ["a", "b"].map(|top| engine.build_directory(&files, top, Options::default()).unwrap().objects.remove(0));
    assert!(std::ptr::eq(a.node.fields_at("spec"), b.node.fields_at("spec")));
}

#[test]
fn a_cycle_is_found_whatever_was_built_before() {
    let files = MemoryFiles::new(tree(
        "\
>>> app/kustomization.yaml
resources: []
>>> shared/kustomization.yaml
resources: [../app]
>>> app/overlay/kustomization.yaml
resources: [../../shared]
>>> other/kustomization.yaml
resources: [../shared]
",
    ));
    for order in [["other", "app/overlay"], ["app/overlay", "other"]] {
        let engine = support::engine();
        for top in order {
            let fault = engine.build_directory(&files, top, Options::default()).err();
            assert_eq!(
                fault.map(|fault| fault.span.file.as_str()),
                (top != "other").then_some("shared/kustomization.yaml")
            );
        }
    }
}
