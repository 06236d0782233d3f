use std::sync::Arc;

use super::*;

fn linked() -> Repo {
    let repo = Repo::new();
    repo.write(&[("base/app/a.yaml", "a"), ("base/b.yaml", "b"), ("../outside.yaml", "outside")]);
    for (path, target) in [
        ("prod/app", "../base/app/"),
        ("prod/b.yaml", "app/../b.yaml"),
        ("prod/chain.yaml", "./b.yaml"),
        ("prod/up", ".."),
        ("prod/self", "self"),
        ("prod/dangling", "nothing"),
        ("prod/out.yaml", "../../outside.yaml"),
        ("base/app/back", "../../prod"),
    ] {
        repo.link(path, target);
    }
    repo.link("prod/absolute.yaml", repo.root.with_file_name("outside.yaml"));
    repo.commit("links", &[]);
    repo
}

#[test]
fn links_are_followed_inside_the_tree_only() {
    let repo = linked();
    let in_git = |spec| following_links(repo.open().revision(spec).unwrap().files);
    for files in [in_git(Some("HEAD")), in_git(None), disk_tree(&repo.root).unwrap().0] {
        let found = tree_files(&subtree(files.clone(), "prod"));
        let of_kind = |kind| found.iter().filter(move |file| *file.1 == kind).map(|file| file.0).collect::<Vec<_>>();
        assert_eq!(of_kind(EntryKind::File), ["app/a.yaml", "b.yaml", "chain.yaml"]);
        assert_eq!(of_kind(EntryKind::Symlink), ["absolute.yaml", "app/back", "dangling", "out.yaml", "self", "up"]);
        for (path, kind) in tree_files(&files) {
            assert_eq!(files.entry(&path).unwrap().kind, kind, "{path}");
        }
        assert_eq!(text(&files, "prod/chain.yaml"), "b");
        assert_eq!(text(&files, "prod/up/base/b.yaml"), "b");
        assert_eq!(text(&files, "prod/out.yaml"), "../../outside.yaml");
        assert_eq!(files.origin("prod/app/a.yaml"), "base/app/a.yaml");
        assert_eq!(subtree(files.clone(), "prod").origin("chain.yaml"), "base/b.yaml");
        for absent in ["prod/app/none", "prod/b.yaml/x", "prod/self/x", "../outside.yaml", ".git/config"] {
            assert_eq!(files.entry(absent), None, "{absent}");
        }
    }
}

#[test]
fn links_cannot_multiply_a_walk() {
    let repo = Repo::new();
    for level in 0..30 {
        repo.link(&format!("{level}/left"), format!("../{}", level + 1));
        repo.link(&format!("{level}/right"), format!("../{}", level + 1));
    }
    assert!((60..1000).contains(&tree_files(&disk_tree(&repo.root).unwrap().0).len()));
}

#[test]
fn a_disk_tree_is_rooted_at_the_work_tree_or_else_the_file_system() {
    let repo = linked();
    repo.link("prod/inside.yaml", repo.root.join("base/b.yaml"));
    let (files, directory) = disk_tree(&repo.root.join("prod/app")).unwrap();
    assert_eq!((&*directory, &*text(&files, "prod/inside.yaml")), ("base/app", "b"));

    repo.shell("rm -rf .git");
    let (files, directory) = disk_tree(&repo.root.join("prod")).unwrap();
    assert_eq!(Path::new("/").join(&directory), repo.root.join("prod"));
    assert_eq!(text(&files, &path::child(&directory, "absolute.yaml")), "outside");
    assert_says(&disk_tree(&repo.root.join("base/b.yaml")).err().unwrap(), "not a directory", "directory");
}

#[test]
fn changed_paths_are_leaves() {
    let tree = |files: &[(&str, &str)]| -> Snapshot { Arc::new(MemoryFiles::new(files.iter().copied())) };
    let base = tree(&[("same/a", ""), ("edit/a", "1"), ("edit/b", ""), ("swap", ""), ("gone/deep/a", "")]);
    let head = tree(&[("same/a", ""), ("edit/a", "2"), ("edit/b", ""), ("swap/a", ""), ("swap-new", "")]);
    let expected = ["edit/a", "gone/deep/a", "swap", "swap-new", "swap/a"];
    assert_eq!(changed_paths(&*base, &*head), expected);
    assert_eq!(changed_paths(&*head, &*base), expected);
    assert_eq!(changed_paths(&*subtree(base, "gone"), &*subtree(head, "gone")), ["deep/a"]);
}
