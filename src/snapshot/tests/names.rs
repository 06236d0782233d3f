use super::*;

#[test]
fn an_unknown_revision_is_named() {
    let repo = Repo::with(&[("a.yaml", "")]);
    repo.git("branch release");
    let clone = repo.clone_with("");
    assert_says(&clone.refusal(commits("nope..HEAD")), "unknown revision `nope`", "git fetch");
    assert_says(&clone.refusal(commits("main..release")), "`release`", "origin/release");
    assert_says(&clone.refusal(commits("HEAD~5")), "`HEAD~5`", "git log");
    assert_says(&clone.refusal(commits("HEAD:a.yaml")), "not a commit", "name a branch");
    assert_says(&clone.refusal(commits("")), "unknown revision", "");
    assert_says(&clone.refusal(commits(&"0".repeat(40))), "0000", "git fetch");
    assert_says(&Repo::new().refusal(commits("HEAD")), "no commits yet", "--staged");
}

#[test]
fn no_range_panics() {
    let repo = Repo::with(&[("a", "")]);
    let pieces: Vec<&str> =
        "HEAD main .. . ^ ~ @ { } 0 1 - : / ! u a é 99999999999999999999 tree abcd".split(' ').collect();
    let (repository, mut random) = (repo.open(), fastrand::Rng::with_seed(1));
    let mut accepted = 0;
    for _ in 0..3000 {
        let spec: String = (0..random.usize(1..6)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        accepted += usize::from(repository.compare(&commits(&spec)).is_ok());
        repository.pinned(&Pin::Any(spec));
    }
    assert!(accepted > 0);
}

#[test]
fn the_default_branch_is_the_remote_s_head() {
    let repo = Repo::with(&[("a.yaml", "")]);
    repo.shell("git branch -m trunk; git checkout -qb topic");
    repo.commit("second", &[("b.yaml", "")]);
    let clone = repo.clone_with("--single-branch");
    repo.git("checkout -q trunk");
    clone.git("remote set-head origin --delete");
    let error = clone.refusal(Range::WorkTree);
    assert_says(&error, "no default branch", "set-head");
    clone.follow(&error);
    assert_eq!(clone.changes(Range::WorkTree), ["b.yaml"]);
}

#[test]
fn pins_are_names_and_never_syntax() {
    let repo = Repo::with(&[("a.yaml", "")]);
    repo.shell("git tag -am one v1; git tag light; git tag tree HEAD^{tree}");
    let (first, pushed) = (repo.git("rev-parse HEAD"), repo.commit("second", &[]));
    let clone = repo.clone_with("");
    let local = clone.commit("not pushed", &[]);
    clone.git("branch mine");
    let repository = clone.open();
    let found = |pin: fn(String) -> Pin, name: &str| repository.pinned(&pin(name.into())).map(|found| found.label);

    assert_eq!(found(Pin::Branch, "main"), Some(pushed.clone()));
    assert_eq!(found(Pin::Any, "refs/heads/main"), Some(pushed));
    assert_eq!(found(Pin::Branch, "mine"), Some(local));
    for name in ["v1", "light", "refs/tags/v1", &first, &first[..9]] {
        assert_eq!(found(Pin::Any, name).as_ref(), Some(&first), "{name}");
    }
    assert_eq!([found(Pin::Tag, "main"), found(Pin::Branch, "v1"), found(Pin::Commit, "v1")], [None, None, None]);
    for name in ["main~1", "tree", "", "refs/../HEAD", ":/first", &"1".repeat(40)] {
        assert_eq!(found(Pin::Any, name), None, "{name}");
    }
    assert_eq!(repository.tags(), ["light", "tree", "v1"]);
    assert_eq!(repository.take_fault(), Ok(()));
}

#[test]
fn remote_urls_come_as_written_and_as_used() {
    let repo = Repo::new();
    repo.shell("git remote add origin work:fleet.git; git config url.https://example.com/.insteadOf work:");
    assert_eq!(repo.open().remote_urls(), ["work:fleet.git", "https://example.com/fleet.git"]);
}
