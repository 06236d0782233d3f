//! Small inputs that ask for unbounded work.

use prunelint::kustomize::Options;
use prunelint::snapshot::MemoryFiles;

use crate::support::{self, Tree};

const OBJECT: &str = "{kind: A, metadata: {name: a}, spec: {k: v}}";

fn assert_refused(tree: &Tree, directory: &str, limit: &str) {
    let fault = support::build(tree, directory).map(|build| build.objects.len()).unwrap_err();
    assert!(fault.is_past_a_limit && fault.message.contains("limit") && fault.message.contains(limit), "{fault}");
}

/// Each level includes the one below twice, through two directories that tell the copies apart.
fn doubling(field: &str, header: &str, leaf: &str) -> Tree {
    let mut tree = Tree::from([("0/kustomization.yaml".into(), format!("{header}resources: [leaf.yaml]"))]);
    tree.insert("0/leaf.yaml".into(), leaf.into());
    for level in 1..=20 {
        tree.insert(format!("{level}/kustomization.yaml"), format!("{header}{field}: [../{level}a, ../{level}b]"));
        for side in ["a", "b"] {
            let text = format!("{header}namePrefix: {side}\n{field}: [../{}]", level - 1);
            tree.insert(format!("{level}{side}/kustomization.yaml"), text);
        }
    }
    tree
}

fn single(kustomization: String, content: &str) -> Tree {
    Tree::from([("kustomization.yaml".into(), kustomization), ("file".into(), content.into())])
}

#[test]
fn doubling_kustomizations_are_refused() {
    assert_refused(&doubling("resources", "", ""), "20", "kustomizations");
    assert_refused(&doubling("components", "kind: Component\n", ""), "20", "kustomizations");
    let mut remotes = doubling("resources", "", "");
    remotes.insert("0/kustomization.yaml".into(), format!("resources: [{}]", "github.com/o/r,".repeat(4000)));
    assert_refused(&remotes, "20", "unseen");
    let many: String = (0..4000).map(|index| format!("---\n{{kind: A, metadata: {{name: n{index}}}}}\n")).collect();
    assert_refused(&doubling("resources", "", &many), "20", "50000 objects");
}

#[test]
fn deep_nesting_is_refused() {
    let level = |level: usize| (format!("{level}/kustomization.yaml"), format!("resources: [../{}]", level + 1));
    assert_refused(&(0..100).map(level).collect(), "0", "levels");
}

#[test]
fn copies_that_double_are_refused() {
    let copies: String = (0..60).map(|index| format!("{{op: copy, from: /spec, path: /spec/k{index}}},")).collect();
    let patch = format!("resources: [file]\npatches: [{{target: {{kind: A}}, patch: '--- [{copies}]'}}]");
    assert_refused(&single(patch, &OBJECT.replace('v', &"v".repeat(10_000))), "", "MiB");
    let append = "{source: {fieldPath: spec.k}, targets: [{select: {}, fieldPaths: [spec.k], options: {delimiter: x, index: 1000}}]},";
    assert_refused(&single(format!("resources: [file]\nreplacements: [{}]", append.repeat(60)), OBJECT), "", "MiB");
}

#[test]
fn generator_output_is_bounded() {
    let files: String = (0..100).map(|index| format!("k{index}=file,")).collect();
    let tree = single(format!("configMapGenerator: [{{name: a, files: [{files}]}}]"), &"x".repeat(1 << 20));
    assert_refused(&tree, "", "generated");
}

#[test]
fn a_list_too_long_to_merge_is_past_a_limit() {
    let pod = |containers: &str| {
        format!("{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{containers: [{containers}]}}}}")
    };
    let patched = format!("resources: [file]\npatches: [{{patch: '{}'}}]", pod("{name: b}"));
    assert_refused(&single(patched, &pod(&"{name: a},".repeat(2001))), "", "too long to merge");
}

/// Each base spends a tenth of the steps, on components that look at all of its objects.
fn costly_bases(bases: usize, includes: impl Fn(usize) -> usize) -> Tree {
    let objects: String = (0..100).map(|index| format!("---\n{{kind: A, metadata: {{name: n{index}}}}}\n")).collect();
    let misses = "{target: {kind: B}, patch: '- {op: remove, path: /a}'},".repeat(1000);
    let mut tree = Tree::from([("file".into(), objects)]);
    tree.insert("c/kustomization.yaml".into(), format!("kind: Component\npatches: [{misses}]"));
    for index in 0..bases {
        let base = format!("resources: [../file]\ncomponents: [{}]", "../c,".repeat(20));
        tree.insert(format!("base{index}/kustomization.yaml"), base);
        let overlay = format!("namePrefix: o{index}-\nresources: [../base{}]", includes(index));
        tree.insert(format!("overlay{index}/kustomization.yaml"), overlay);
    }
    let overlays: String = (0..bases).map(|index| format!("../overlay{index},")).collect();
    tree.insert("top/kustomization.yaml".into(), format!("resources: [{overlays}]"));
    tree
}

#[test]
fn the_bases_of_a_build_share_its_steps_and_each_pays_once() {
    assert_eq!(support::build(&costly_bases(12, |_| 0), "top").unwrap().objects.len(), 1200);
    let (engine, files) = (support::engine(), MemoryFiles::new(&costly_bases(12, |index| index)));
    let refusal = || engine.build_directory(&files, "top", Options::default()).map(drop).unwrap_err();
    let first = refusal();
    assert!(first.is_past_a_limit && first.message.contains("million steps"), "{first}");
    assert_eq!(refusal(), first, "memoised bases must not change the verdict");
}
