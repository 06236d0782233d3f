//! Small inputs that ask for unbounded work.

use crate::support::{self, Tree};

const OBJECT: &str = "{kind: A, metadata: {name: a}, spec: {k: v}}";

fn assert_refused(tree: &Tree, directory: &str, limit: &str) {
    let fault = support::build(tree, directory).map(|build| build.objects.len()).unwrap_err();
    assert!(fault.message.contains("limit") && fault.message.contains(limit), "{fault}");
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
