use std::sync::Arc;

use super::*;
use crate::limits;

fn object_file(repo: &Repo, spec: &str) -> PathBuf {
    let id = repo.git(&format!("rev-parse {spec}"));
    repo.root.join(".git/objects").join(&id[..2]).join(&id[2..])
}

#[test]
fn a_damaged_object_is_remembered() {
    for (path, replacement) in
        [("apps", None), ("apps", Some("junk")), ("apps/a.yaml", None), ("apps/a.yaml", Some(""))]
    {
        let repo = Repo::with(&[("apps/a.yaml", "a")]);
        let file = object_file(&repo, &format!("HEAD:{path}"));
        fs::remove_file(&file).unwrap();
        if let Some(bytes) = replacement {
            fs::write(file, bytes).unwrap();
        }
        let repository = repo.open();
        let files = repository.revision(Some("HEAD")).unwrap().files;
        assert_eq!((files.read("absent"), repository.take_fault()), (Err(ReadError::Missing), Ok(())));
        assert!(files.read("apps/a.yaml").is_err());
        assert_says(&repository.take_fault().unwrap_err(), &format!("cannot read {path}:"), "git fsck");
    }
}

#[test]
fn a_damaged_index_is_refused() {
    let repo = Repo::with(&[("a.yaml", "a")]);
    let index = fs::read(repo.root.join(".git/index")).unwrap();
    for length in [0, 10, 40, index.len() - 1] {
        fs::write(repo.root.join(".git/index"), &index[..length]).unwrap();
        assert_says(&repo.refusal(Range::Staged), "cannot read the index", "git reset");
    }
}

#[test]
fn a_partial_clone_names_the_command_that_mends_it() {
    for filter in ["blob:none", "tree:0"] {
        let repo = Repo::with(&[("a.yaml", "old")]);
        repo.commit("second", &[("a.yaml", "new")]);
        repo.git("config uploadpack.allowFilter true");
        let clone = repo.clone_with(&format!("--filter={filter}"));
        let repository = clone.open();
        assert!(repository.compare(&commits("HEAD~1")).unwrap().base.files.read("a.yaml").is_err());
        let error = repository.take_fault().unwrap_err();
        assert_says(&error, "partial clone", "git fetch");
        clone.follow(&error);
        assert_eq!(text(&clone.compare(commits("HEAD~1")).base.files, "a.yaml"), "old");
    }
}

#[test]
fn the_size_limit_holds_loose_and_packed() {
    let repo = Repo::new();
    for (name, less) in [("over", 0), ("at", 1), ("under", 2)] {
        fs::File::create(repo.place(name)).unwrap().set_len(limits::FILE_BYTES + 1 - less).unwrap();
    }
    repo.commit("large", &[]);
    for step in ["status", "repack -adq"] {
        repo.git(step);
        let repository = repo.open();
        let files = repository.revision(Some("HEAD")).unwrap().files;
        assert_eq!(files.read("over").map(|bytes| bytes.len()), Err(ReadError::TooLarge));
        assert_eq!(files.read("at").unwrap().len() as u64, limits::FILE_BYTES);
        assert_eq!(repository.take_fault(), Ok(()));
    }
}

#[test]
fn directories_nest_only_so_deep() {
    let repo = Repo::with(&[(&format!("{}a", "d/".repeat(limits::PATH_DEPTH + 1)), "")]);
    let repository = repo.open();
    assert!(tree_files(&repository.revision(Some("HEAD")).unwrap().files).is_empty());
    assert_says(&repository.take_fault().unwrap_err(), "deeper than the limit", "flatten");
    assert_says(&repo.refusal(Range::Staged), "deeper than the limit", "flatten");
}

#[test]
fn trees_that_repeat_each_other_cannot_multiply_a_walk() {
    let repo = Repo::with(&[("a.yaml", "")]);
    let repeated = repo.shell(
        r"tree=$(git rev-parse HEAD^{tree})
          for level in 1 2 3 4; do tree=$(printf '040000 tree '$tree'\t%s\n' $(seq 500) | git mktree); done
          git commit-tree -m repeated $(printf '040000 tree %s\tall\n' $tree | git mktree)",
    );
    let repository = repo.open();
    let files = repository.revision(Some(&repeated)).unwrap().files;
    files.walk("", &mut |path, _| path.matches('/').count() < 4);
    assert_says(&repository.take_fault().unwrap_err(), "more than the limit", "smaller");
}

#[test]
fn what_cannot_be_opened_says_why() {
    let repo = Repo::new();
    let refusal = |path: &Path| Repository::discover(path).err().unwrap();
    assert_says(&refusal(&repo.root.join("absent")), "absent", "exists");
    assert_says(&refusal(repo.scratch.path()), "cannot open a Git repository", "-C DIR");
    repo.shell("git config core.repositoryFormatVersion 1; git config extensions.refStorage reftable");
    assert_says(&refusal(&repo.root), "reftable", "git refs migrate");
}

#[test]
fn threads_and_revisions_share_one_listing() {
    let repo = Repo::with(&[("same/a.yaml", "a"), ("b.yaml", "1")]);
    repo.commit("second", &[("b.yaml", "2")]);
    let repository = repo.open();
    let listings = std::thread::scope(|scope| {
        let list = |spec| repository.revision(spec).unwrap().files.list("same").unwrap();
        [Some("HEAD"), Some("HEAD~1"), None].map(|spec| scope.spawn(move || list(spec))).map(|job| job.join().unwrap())
    });
    assert!(listings.iter().all(|listing| Arc::ptr_eq(listing, &listings[0])));
}
