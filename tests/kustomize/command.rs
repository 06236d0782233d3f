//! `prunelint build` on a directory that is in no repository.

use std::path::Path;
use std::process::Command;

use crate::support::{tree, write};

/// The exit status, stdout and stderr.
fn run(root: &Path, directory: &str) -> (Option<i32>, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_prunelint"));
    let output = command.arg("-C").arg(root).args(["build", directory]).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn only_a_whole_build_is_printed() {
    let root = write(&tree(
        "\
>>> good/kustomization.yaml
configMapGenerator: [{name: a, literals: [k=v]}]
>>> remote/kustomization.yaml
resources: [../good, github.com/o/r]
>>> bad/kustomization.yaml
secretGenerator: [{name: a, literals: [hunter2]}]
",
    ));
    let yaml = "apiVersion: v1\ndata:\n  k: v\nkind: ConfigMap\nmetadata:\n  name: a-bdg947hgcc\n";
    assert_eq!(run(root.path(), "good"), (Some(0), yaml.into(), String::new()));
    for (directory, words) in [("remote", "cannot see the remote base github.com/o/r"), ("bad", "`key=value`")] {
        let (status, stdout, stderr) = run(root.path(), directory);
        assert_eq!((status, stdout.as_str()), (Some(1), ""));
        assert!(stderr.contains("kustomization.yaml:1: ") && stderr.contains(words), "{stderr}");
        assert!(!stderr.contains("hunter2"));
    }
    assert_eq!(run(root.path(), "absent").0, Some(2));
}

#[cfg(unix)]
#[test]
fn paths_in_a_linked_base_start_where_it_really_is() {
    let root = write(&tree(
        "\
>>> top/kustomization.yaml
resources: [link]
>>> far/base/kustomization.yaml
resources: [../a.yaml]
>>> far/a.yaml
{kind: A, metadata: {name: a}}
",
    ));
    std::os::unix::fs::symlink("../far/base", root.path().join("top/link")).unwrap();
    assert_eq!(run(root.path(), "top").1, "kind: A\nmetadata:\n  name: a\n");
}
