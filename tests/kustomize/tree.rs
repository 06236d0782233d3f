//! Files by path, and their copy on disk for the real kustomize or helm.

use std::collections::BTreeMap;

pub type Tree = BTreeMap<String, String>;

pub fn write(tree: &Tree) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, content) in tree {
        let path = root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    root
}
