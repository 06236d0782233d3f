use super::*;

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// `topic`, checked out, and `main` have each edited one end of `shared.yaml` and added a file.
fn diverged() -> Repo {
    let repo = Repo::with(&[("apps/shared.yaml", LINES), ("apps/old.yaml", "old: 1\n")]);
    repo.git("branch topic");
    repo.commit("on main", &[("apps/shared.yaml", &LINES.replace('1', "main")), ("apps/main.yaml", "main")]);
    repo.git("checkout -q topic");
    repo.commit("on topic", &[("apps/shared.yaml", &LINES.replace('9', "topic")), ("apps/topic.yaml", "topic")]);
    repo
}

#[test]
fn head_is_the_merge_that_git_would_make() {
    let repo = diverged();
    for spec in ["main..topic", "main...topic", "main..", "main"] {
        let comparison = repo.compare(commits(spec));
        assert_eq!(comparison.base.label, repo.git("rev-parse main"));
        assert_eq!(comparison.head.label, repo.git("rev-parse topic"));
        assert_eq!(text(&comparison.head.files, "apps/shared.yaml"), LINES.replace('1', "main").replace('9', "topic"));
        assert_eq!(comparison.messages, ["on topic\n"]);
    }
    assert_eq!(repo.changes(commits("main")), ["apps/shared.yaml", "apps/topic.yaml"]);
    assert_eq!(repo.changes(exactly("main")), ["apps/main.yaml", "apps/shared.yaml", "apps/topic.yaml"]);
    assert_eq!(tree_id(&repo.compare(commits("main")).head), repo.git("merge-tree --write-tree main topic"));
}

#[test]
fn a_merge_follows_renames_and_crossed_merges() {
    let repo = diverged();
    repo.shell(
        "git branch before; git merge -q --no-edit main; git checkout -q main; git merge -q --no-edit before
         git mv apps/shared.yaml apps/moved.yaml; git commit -qm move; git checkout -q topic",
    );
    repo.commit("edit", &[("apps/shared.yaml", "main\n2\n3\n4\nfive\n6\n7\n8\ntopic\n")]);
    assert_eq!(repo.changes(commits("main")), ["apps/moved.yaml"]);
    assert_eq!(tree_id(&repo.compare(commits("main")).head), repo.git("merge-tree --write-tree main topic"));
}

#[test]
fn on_a_conflict_base_is_the_merge_base() {
    let repo = diverged();
    repo.commit("clash", &[("apps/main.yaml", "other")]);
    let comparison = repo.compare(commits("main..topic"));
    assert_eq!(comparison.base.label, repo.git("merge-base main topic"));
    assert_eq!(tree_id(&comparison.head), repo.git("rev-parse topic^{tree}"));
    assert_eq!(comparison.messages, ["clash\n", "on topic\n"]);
}

#[test]
fn a_branch_that_is_merged_already_changes_nothing() {
    let repo = diverged();
    assert!(repo.changes(commits("main..main~1")).is_empty());
    assert!(repo.compare(commits("main..main~1")).messages.is_empty());
}

#[test]
fn nothing_is_written_and_no_program_is_run() {
    let repo = diverged();
    repo.commit("attributes", &[(".gitattributes", "* text merge=mark filter=mark diff=mark\n")]);
    repo.shell(
        "echo '* merge=mark filter=mark diff=mark' >.git/info/attributes
         git config merge.default mark; git config merge.renormalize true
         for key in merge.mark.driver filter.mark.clean filter.mark.smudge filter.mark.process diff.mark.textconv \
             diff.mark.command core.fsmonitor; do git config $key \"touch $PWD/ran\"; done",
    );
    repo.write(&[("apps/old.yaml", "old: 2\r\n"), ("new.yaml", "new: 1\r\n")]);
    let state = || -> Vec<_> {
        let all = walkdir::WalkDir::new(&repo.root).sort_by_file_name().into_iter().map(Result::unwrap);
        all.map(|found| (found.metadata().unwrap().modified().unwrap(), found.into_path())).collect()
    };
    let before = state();
    assert_eq!(repo.changes(commits("main")), [".gitattributes", "apps/shared.yaml", "apps/topic.yaml"]);
    assert_eq!(text(&repo.compare(Range::WorkTree).head.files, "apps/old.yaml"), "old: 2\n");
    assert!(repo.changes(Range::Staged).is_empty());
    assert_eq!(state(), before);
}

#[test]
fn the_work_tree_is_compared_with_its_merge_base() {
    let repo = diverged();
    fs::remove_file(repo.root.join("apps/old.yaml")).unwrap();
    let comparison = repo.compare(Range::WorkTree);
    assert_eq!((comparison.base.label, &*comparison.head.label), (repo.git("rev-parse main~1"), "work tree"));
    assert_eq!(comparison.messages, ["on topic\n"]);
    assert_eq!(repo.changes(Range::WorkTree), ["apps/old.yaml", "apps/shared.yaml", "apps/topic.yaml"]);
}

#[test]
fn what_a_merge_in_progress_brings_is_not_the_branch_s_change() {
    let repo = diverged();
    repo.git("merge -q --no-commit main");
    assert_eq!(repo.changes(Range::WorkTree), ["apps/shared.yaml", "apps/topic.yaml"]);
    assert_eq!(repo.compare(Range::Staged).messages, ["on main\n"]);
}

#[test]
fn clones_without_a_checkout_compare_commits() {
    for options in ["--bare", "--no-checkout"] {
        let clone = diverged().clone_with(options);
        assert_eq!(clone.open().revision(None).unwrap().label, clone.git("rev-parse HEAD"));
        assert_eq!(clone.changes(commits("HEAD~1")), ["apps/shared.yaml", "apps/topic.yaml"]);
        assert_says(&clone.refusal(Range::Staged), "no index", "prunelint check main..HEAD");
    }
}

#[test]
fn a_linked_work_tree_has_its_own_head_and_index() {
    let repo = diverged();
    repo.git("worktree add -q ../linked main");
    let linked = repo.sibling("linked");
    linked.git("rm -q apps/main.yaml");
    assert_eq!(linked.changes(Range::Staged), ["apps/main.yaml"]);
    assert_eq!(linked.changes(Range::WorkTree), ["apps/main.yaml"]);
    assert_eq!(Repository::discover(&linked.root.join("apps")).unwrap().work_directory(), Some(&*linked.root));
}

#[test]
fn history_follows_first_parents_oldest_first() {
    let repo = diverged();
    repo.git("merge -q -m 'merge main' -m body main");
    let repository = repo.open();
    let subjects = |spec| -> Vec<String> {
        repository.history(spec).unwrap().into_iter().map(|id| repository.commit(id).unwrap().subject).collect()
    };
    assert_eq!(subjects(None), ["first", "on topic", "merge main"]);
    assert_eq!(subjects(Some("main")), ["on topic", "merge main"]);
    assert_eq!(subjects(Some("topic~2..main")), ["on main"]);

    let ancestry = std::iter::successors(repository.revision(None).ok(), |revision| repository.parent(revision));
    let labels: Vec<String> = ancestry.skip(1).map(|revision| revision.label).collect();
    assert_eq!(labels.join("\n"), repo.git("rev-list --first-parent HEAD"));
}

#[test]
fn a_range_does_not_read_old_history() {
    let repo = Repo::new();
    repo.shell(
        "for n in $(seq 10 40); do GIT_COMMITTER_DATE=\"17000000$n +0000\" git commit -q --allow-empty -m $n; done",
    );
    let old = repo.git("rev-parse HEAD~20");
    repo.shell(&format!("rm .git/objects/{0}/{1}; echo junk >.git/objects/{0}/{1}", &old[..2], &old[2..]));
    assert_eq!(repo.compare(commits("HEAD~2")).messages, ["40\n", "39\n"]);
    assert!(repo.open().history(None).is_err());
}

#[test]
fn a_shallow_clone_names_the_command_that_mends_it() {
    for (options, spec, cause) in [
        ("--depth 1", "HEAD~1", "`HEAD~1` in this shallow clone"),
        ("--depth 1", "origin/main..HEAD", "`origin/main` in this shallow clone"),
        ("--depth 1 --no-single-branch", "origin/main..HEAD", "shallow clone lacks the merge base"),
    ] {
        let clone = diverged().clone_with(options);
        let repository = clone.open();
        assert!(repository.parent(&repository.revision(Some("HEAD")).unwrap()).is_none());
        assert_eq!((repository.history(None).unwrap().len(), repository.take_fault()), (1, Ok(())));
        let error = clone.refusal(commits(spec));
        assert_says(&error, cause, "--unshallow");
        clone.follow(&error);
        assert_eq!(clone.changes(commits(spec)), ["apps/shared.yaml", "apps/topic.yaml"]);
    }
}

#[test]
fn a_shallow_clone_that_has_both_ends_is_enough() {
    let clone = diverged().clone_with("--depth 1 --no-single-branch");
    assert_eq!(clone.compare(exactly("origin/main..HEAD")).messages, ["on topic\n"]);
    let clone = diverged().clone_with("--depth 2");
    assert_eq!(clone.compare(commits("HEAD~1")).messages, ["on topic\n"]);
}

#[test]
fn unrelated_histories_need_exact() {
    let repo = diverged();
    repo.git("checkout -q --orphan other");
    repo.commit("unrelated", &[]);
    assert_says(&repo.refusal(commits("main..other")), "no commit in common", "--exact main..other");
    assert!(repo.changes(exactly("topic..other")).is_empty());
}
