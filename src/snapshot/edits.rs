//! Revisions made in memory by editing others, and the only code that writes to `.git`.

use std::collections::BTreeMap;

use gix::objs::{Kind, Tree, TreeRefIter, Write, WriteTo, tree};
use gix::refs::transaction::{Change, PreviousValue, RefEdit};

use super::prelude::*;
use super::{Repository, Revision};

impl Repository {
    /// `revision` with other text in files that it has. A file with `None` is removed.
    pub fn edited(&self, revision: &Revision, texts: &[(String, Option<String>)]) -> Result<Revision, Error> {
        let texts: Vec<_> = texts.iter().map(|(path, text)| (path.as_str(), text.as_deref())).collect();
        Ok(Revision { files: self.files(self.edited_tree(revision.tree(), &texts)?), ..revision.clone() })
    }

    /// The files of `revision`, as if they were committed on top of `parent`.
    pub fn stacked(&self, parent: &Revision, revision: &Revision) -> Revision {
        let label = format!("{}+{}", parent.label, revision.tree());
        self.uncommitted_parents.lock().insert(label.clone(), parent.clone());
        Revision { files: revision.files.clone(), commit: None, label }
    }

    /// Whether Git has the object, as it does not for a file that was never added.
    pub fn is_stored(&self, id: ContentId) -> bool {
        self.store.with_git(|git| git.has_object(id))
    }

    /// Each file whose content or mode differs, with its mode on both sides as a patch gives it.
    pub fn changed_files(&self, from: &Revision, to: &Revision) -> Result<BTreeMap<String, [Option<u16>; 2]>, Error> {
        let (mut changed, mut pending) = (BTreeMap::new(), vec![(String::new(), [Some(from.tree()), Some(to.tree())])]);
        while let Some((directory, trees)) = pending.pop() {
            let mut paired = BTreeMap::<_, [Option<_>; 2]>::new();
            for (side, tree) in trees.into_iter().enumerate() {
                for tree::Entry { mode, filename: name, oid: id } in
                    tree.map_or(Ok(Vec::new()), |tree| self.entries(tree))?
                {
                    paired.entry(path::child(&directory, &path::name(&name))).or_default()[side] = Some((mode, id));
                }
            }
            for (path, sides) in paired.into_iter().filter(|(_, [old, new])| old != new) {
                let modes = sides.map(|side| side.filter(|(mode, _)| !mode.is_tree()).map(|(mode, _)| mode.value()));
                changed.extend((modes != [None; 2]).then(|| (path.clone(), modes)));
                pending.push((path, sides.map(|side| side.filter(|(mode, _)| mode.is_tree()).map(|(_, id)| id))));
            }
        }
        Ok(changed)
    }

    /// Commits each revision on the one before, starting from `base`, as new branches. None is made unless all can be.
    pub fn create_branches(&self, base: ContentId, commits: &[(String, &Revision, String)]) -> Result<(), Error> {
        let mut git = self.store.roomy_git().map_err(self.store.failed_to("open the repository"))?;
        let mut names = Vec::new();
        for (branch, ..) in commits {
            let refuse = |problem: &str| Error::new(format!("`{branch}` {problem}"), "give --branch another name");
            let name = gix::refs::FullName::try_from(format!("refs/heads/{branch}"));
            names.push(name.map_err(|_| refuse("cannot be the name of a branch"))?);
            let is_taken = |name: &str| git.find_reference(format!("refs/heads/{name}").as_str()).is_ok();
            if let Some(taken) = path::upwards(branch).find(|name| !name.is_empty() && is_taken(name)) {
                return Err(refuse(&format!("cannot be made, since there is a branch `{taken}`")));
            }
        }
        git.committer_or_set_generic_fallback().map_err(self.store.failed_to("find the committer"))?;
        let (mut parent, mut edits) = (base, Vec::new());
        for ((_, revision, message), name) in commits.iter().zip(names) {
            let tree = self.store_object(&git, revision.tree(), Kind::Tree)?;
            let commit = || -> gix::Result<ContentId> {
                let committer = git.committer().transpose()?.unwrap_or_default();
                let author = git.author().transpose()?.unwrap_or(committer);
                Ok(git.new_commit_as(committer, author, message, tree, [parent])?.id)
            };
            parent = commit().map_err(self.store.failed_to("write a commit"))?;
            let change =
                Change::Update { log: Default::default(), expected: PreviousValue::MustNotExist, new: parent.into() };
            edits.push(RefEdit { change, name, deref: false });
        }
        git.edit_references(edits).map_err(self.store.failed_to("create the branches"))?;
        Ok(())
    }

    /// Writes the object and all below it, and gives its true id: an untracked file may have only a stand-in.
    fn store_object(&self, git: &gix::Repository, id: ContentId, kind: Kind) -> Result<ContentId, Error> {
        if git.has_object(id) {
            return Ok(id);
        }
        let failure = |reason: &dyn std::fmt::Display| self.store.failure(&format!("write {kind} {id}"), reason);
        if kind == Kind::Blob {
            let bytes = self.store.read(id, kind, "").map_err(|error| failure(&error))?;
            return git.objects.write_buf(kind, &bytes).map_err(|error| failure(&error));
        }
        let mut entries = self.entries(id)?;
        for entry in entries.iter_mut().filter(|entry| !entry.mode.is_commit()) {
            entry.oid =
                self.store_object(git, entry.oid, if entry.mode.is_tree() { Kind::Tree } else { Kind::Blob })?;
        }
        git.objects.write(&Tree { entries }).map_err(|error| failure(&error))
    }

    fn entries(&self, tree: ContentId) -> Result<Vec<tree::Entry>, Error> {
        let failure = |reason: &dyn std::fmt::Display| self.store.failure(&format!("read tree {tree}"), reason);
        let bytes = self.store.read(tree, Kind::Tree, "").map_err(|error| failure(&error))?;
        TreeRefIter::from_bytes(&bytes, tree.kind()).map(|it| it.map(Into::into).map_err(|it| failure(&it))).collect()
    }

    /// `texts` are by their paths below `tree`.
    fn edited_tree(&self, tree: ContentId, texts: &[(&str, Option<&str>)]) -> Result<ContentId, Error> {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (file, text) in texts {
            let (name, rest) = file.split_once('/').unwrap_or((file, ""));
            by_name.entry(name).or_default().push((rest, *text));
        }
        let (mut entries, mut bytes) = (self.entries(tree)?, Vec::new());
        for entry in &mut entries {
            entry.oid = match by_name.get(&*path::name(&entry.filename)).map(Vec::as_slice) {
                None => continue,
                Some([("", None)]) => tree.kind().empty_tree(),
                Some([("", Some(text))]) => self.held(Kind::Blob, text.as_bytes())?,
                Some(below) => self.edited_tree(entry.oid, below)?,
            };
        }
        entries.retain(|entry| !entry.oid.is_empty_tree());
        Tree { entries }.write_to(&mut bytes).map_err(|error| self.store.failure("write a tree", &error))?;
        self.held(Kind::Tree, &bytes)
    }

    fn held(&self, kind: Kind, bytes: &[u8]) -> Result<ContentId, Error> {
        let hash = self.store.with_git(gix::Repository::object_hash);
        let id = gix::objs::compute_hash(hash, kind, bytes).map_err(self.store.failed_to("hash an edit"))?;
        self.store.hold([(id, Unstored::Bytes(bytes.into()))]);
        Ok(id)
    }
}
