use super::*;

#[track_caller]
fn assert_matches_git(repo: &Repo) {
    let repository = repo.open();
    let (work_tree, staged) = (repository.revision(None).unwrap(), repository.compare(&Range::Staged).unwrap().head);
    for (path, _) in tree_files(&work_tree.files).into_iter().filter(|(_, kind)| *kind != EntryKind::Submodule) {
        assert_eq!(memory::content_id(&work_tree.files.read(&path).unwrap()), work_tree.files.entry(&path).unwrap().id);
    }
    assert_eq!(tree_id(&staged), repo.git("write-tree"));
    let all = "cp -p .git/index ../all; export GIT_INDEX_FILE=$PWD/../all; git add -A; git write-tree";
    assert_eq!(tree_id(&work_tree), repo.shell(all));
}

#[test]
fn random_edits_give_the_ids_that_git_gives() {
    let repo = Repo::with(&[("keep.yaml", "")]);
    let mut random = fastrand::Rng::with_seed(7);
    let names = ["a.yaml", "a.yaml.yaml", "a.yaml-b.yaml", "é.yaml"];
    for _ in 0..15 {
        let mut script = String::new();
        for _ in 0..8 {
            let path: Vec<&str> = (0..random.usize(1..4)).map(|_| names[random.usize(..names.len())]).collect();
            let path = path.join("/");
            script += &match random.u8(..9) {
                0 => format!("rm -rf {path}"),
                1 => format!("test -f {path} && chmod +x {path}"),
                2 => format!("ln -s nowhere {path}"),
                3 => format!("git add {path}"),
                4 => "git add -A && git commit -qm edit".into(),
                _ => format!("mkdir -p $(dirname {path}) && ! test -L {path} && echo {} >{path}", random.u8(..3)),
            };
            script += " || true\n";
        }
        repo.shell(&script);
        assert_matches_git(&repo);
    }
}

#[test]
fn ignored_files_count_only_if_tracked() {
    let repo = Repo::with(&[("out/tracked.yaml", ""), ("apps/.gitignore", "*.local.yaml\n!kept.local.yaml\n")]);
    repo.commit("ignore", &[(".gitignore", "/out\ncache/\n")]);
    repo.write(&[(".git/info/exclude", "mine.yaml\n"), ("out/tracked.yaml", "edited")]);
    for path in ["out/new.yaml", "apps/cache/a.yaml", "apps/a.local.yaml", "apps/kept.local.yaml", "new/mine.yaml"] {
        repo.write(&[(path, "")]);
    }
    repo.shell("mkfifo pipe.yaml; mkdir empty");
    assert_eq!(repo.changes(Range::WorkTree), ["apps/kept.local.yaml", "out/tracked.yaml"]);
    assert_matches_git(&repo);
}

#[test]
fn user_files_that_cannot_be_read_are_passed_over() {
    let repo = Repo::with(&[(".gitignore", "ignored.yaml"), (".gitattributes", "* text"), ("a.yaml", "a\n")]);
    repo.shell(
        "ln -s loop ../loop; git config core.excludesFile $PWD/../loop; git config core.attributesFile $PWD/../loop",
    );
    repo.write(&[("ignored.yaml", ""), ("new.yaml", ""), ("a.yaml", "a\r\n")]);
    assert_eq!(repo.changes(Range::WorkTree), ["new.yaml"]);
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let repo = Repo::with(&[("a.yaml", "1")]);
    repo.shell(
        "touch -t 202001010000 a.yaml; git add a.yaml; printf 2 >a.yaml; touch -t 202001010000 a.yaml .git/index",
    );
    assert_eq!(repo.changes(Range::WorkTree), ["a.yaml"]);
}

#[test]
fn other_untracked_files_are_read_on_demand() {
    let repo = Repo::with(&[("a.yaml", "")]);
    repo.write(&[("settings.env", "A=1"), ("gone.txt", "soon")]);
    fs::File::create(repo.place("huge.yaml")).unwrap().set_len(1 << 34).unwrap();
    let repository = repo.open();
    let files = repository.revision(None).unwrap().files;
    assert_eq!(text(&files, "settings.env"), "A=1");
    assert_eq!((files.read("huge.yaml"), repository.take_fault()), (Err(ReadError::TooLarge), Ok(())));
    repo.shell("rm gone.txt");
    assert!(files.read("gone.txt").is_err());
    assert_says(&repository.take_fault().unwrap_err(), "gone.txt", "may read it");
}

#[test]
fn a_crlf_checkout_is_no_change() {
    let origin = || Repo::with(&[("a.yaml", "a: 1\n"), ("b.yaml", "b: 1\n"), ("stored.yaml", "c: 1\r\n")]);
    let by_attribute = origin();
    by_attribute.commit("attributes", &[(".gitattributes", "?.yaml eol=crlf\n")]);
    for clone in [origin().clone_with("-c core.autocrlf=true"), by_attribute.clone_with("")] {
        assert_eq!(fs::read(clone.root.join("a.yaml")).unwrap(), b"a: 1\r\n");
        clone.shell("touch *.yaml");
        clone.write(&[("b.yaml", "b: 2\r\n")]);
        assert_eq!(clone.changes(Range::WorkTree), ["b.yaml"]);
        assert_matches_git(&clone);
    }
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_not_deleted() {
    for options in ["--sparse-index", "--no-sparse-index"] {
        let repo = Repo::with(&[("in/a.yaml", "a"), ("out/deep/b.yaml", "b"), ("out.yaml", "")]);
        repo.git(&format!("sparse-checkout set {options} in"));
        assert!(!repo.root.join("out").exists());
        repo.shell("git rm -q in/a.yaml");
        assert_eq!(repo.changes(Range::WorkTree), ["in/a.yaml"]);
        assert_eq!(repo.changes(Range::Staged), ["in/a.yaml"]);
        assert_eq!(text(&repo.compare(Range::WorkTree).head.files, "out/deep/b.yaml"), "b");
    }
}

#[test]
fn every_index_format_is_read() {
    let repo = Repo::with(&[("a/b.yaml", "b"), ("a/c.yaml", "c")]);
    for (round, option) in ["--index-version 4", "--untracked-cache", "--split-index"].into_iter().enumerate() {
        repo.shell(&format!("git update-index {option}; echo {round} >a/b.yaml; git add a; git status"));
        assert_eq!(repo.changes(Range::Staged), ["a/b.yaml"]);
        assert_eq!(repo.changes(Range::WorkTree), ["a/b.yaml"]);
    }
}

#[test]
fn other_repositories_are_not_entered() {
    let repo = Repo::with(&[("a.yaml", "")]);
    repo.shell(
        "git clone -q . module; git add module; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),absent
         mkdir absent; git commit -qm modules; git clone -q . nested; git -C module commit -q --allow-empty -m moved",
    );
    let found = tree_files(&repo.open().revision(None).unwrap().files);
    let submodules = found.iter().filter(|(_, kind)| **kind == EntryKind::Submodule).map(|(path, _)| path);
    assert_eq!(submodules.collect::<Vec<_>>(), ["absent", "module", "nested"]);
    assert_eq!(repo.changes(Range::WorkTree), ["module", "nested"]);
    assert_matches_git(&repo);
}

#[test]
fn a_directory_that_became_a_link_is_not_entered() {
    let repo = Repo::with(&[("apps/a.yaml", "")]);
    repo.shell("mv apps ../elsewhere; ln -s ../elsewhere apps");
    let files = following_links(repo.open().revision(None).unwrap().files);
    assert_eq!(tree_files(&files), [("apps".into(), EntryKind::Symlink)].into());
}

#[test]
fn the_first_commit_is_compared_with_nothing() {
    let repo = Repo::new();
    repo.write(&[("a.yaml", "a"), ("later.yaml", "b")]);
    assert!(repo.changes(Range::Staged).is_empty());
    repo.shell("git add a.yaml; git add --intent-to-add later.yaml");
    assert_eq!(repo.changes(Range::Staged), ["a.yaml"]);
    assert_eq!(repo.changes(Range::WorkTree), ["a.yaml", "later.yaml"]);
    let comparison = repo.compare(Range::Staged);
    assert_eq!(comparison.base.label, "empty");
    assert!(repo.open().parent(&comparison.head).is_none());
}

#[test]
fn a_conflicted_index_is_refused() {
    let repo = Repo::with(&[("a.yaml", "0")]);
    repo.git("branch topic");
    repo.commit("main", &[("a.yaml", "1")]);
    repo.git("checkout -q topic");
    repo.commit("topic", &[("a.yaml", "2")]);
    assert!(!repo.try_shell("git merge main").status.success());
    assert_says(&repo.refusal(Range::Staged), "a.yaml has an unresolved merge conflict", "git add");
    repo.write(&[("a.yaml", "3")]);
    assert_eq!(text(&repo.compare(Range::WorkTree).head.files, "a.yaml"), "3");
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf8_stay_apart() {
    let repo = Repo::with(&[("a.yaml", "")]);
    repo.shell(r#"printf 1 >"$(printf '\376.yaml')"; git add -A; printf 2 >"$(printf '\377.yaml')""#);
    assert_matches_git(&repo);
    assert_eq!(repo.changes(Range::WorkTree), [r"\xfe.yaml", r"\xff.yaml"]);
    let on_disk = disk_tree(&repo.root).unwrap().0;
    assert!(on_disk.list("").is_some());
    assert_eq!(text(&on_disk, r"\xff.yaml"), "2");
}

/// The environment belongs to the process, so this test has Git run the test program again as a hook.
#[test]
fn a_hook_sees_the_index_that_is_being_committed() {
    if let Some(report) = std::env::var_os("HOOK_REPORT") {
        let repository = Repository::discover(Path::new(".")).unwrap();
        let changes = [Range::Staged, Range::WorkTree].map(|range| {
            let comparison = repository.compare(&range).unwrap();
            changed_paths(&*comparison.base.files, &*comparison.head.files).join(" ")
        });
        return fs::write(report, changes.join(" | ")).unwrap();
    }
    let repo = Repo::with(&[("d/a", ""), ("d/b", ""), ("d/c", "")]);
    let (program, report) = (std::env::current_exe().unwrap(), repo.root.with_file_name("report"));
    let hook = format!("#!/bin/sh\ncd d\nHOOK_REPORT={report:?} {program:?} a_hook_sees_the_index\nexit 1\n");
    repo.write(&[(".git/hooks/pre-commit", &hook)]);
    repo.shell("chmod +x .git/hooks/pre-commit; git worktree add -q ../linked");
    for place in [&repo, &repo.sibling("linked")] {
        place.shell("echo 1 | tee d/a d/b d/c; git add d/a");
        for (arguments, staged) in [("", "d/a"), ("-a", "d/a d/b d/c"), ("d/b", "d/b")] {
            let output = place.try_shell(&format!("rm -f ../report; git commit -m change {arguments}"));
            let found = fs::read_to_string(&report).unwrap_or_else(|_| String::from_utf8_lossy(&output.stderr).into());
            assert_eq!(found, format!("{staged} | d/a d/b d/c"));
        }
    }
}
