//! Revisions that are made in memory by editing others, and the only code that writes to `.git`.

use gix::objs::tree::EntryKind as GitKind;
use gix::objs::{Kind, TreeRefIter, Write};
use gix::refs::transaction::{Change, PreviousValue, RefEdit};

use super::store::Held;
use super::{ContentId, Error, Repository, Revision, path};

/// An entry of a Git tree, with its mode as Git writes it.
struct TreeEntry {
    mode: gix::objs::tree::EntryMode,
    name: Vec<u8>,
    id: ContentId,
}

impl Revision {
    fn tree(&self) -> ContentId {
        self.files.entry("").map_or(gix::hash::Kind::Sha1.empty_tree(), |root| root.id)
    }

    pub fn has_the_files_of(&self, other: &Self) -> bool {
        self.tree() == other.tree()
    }
}

impl Repository {
    /// `revision` with other text in files that it has.
    pub fn edited(&self, revision: &Revision, texts: &[(String, String)]) -> Result<Revision, Error> {
        let texts: Vec<_> = texts.iter().map(|(path, text)| (path.as_str(), text.as_bytes())).collect();
        Ok(Revision { files: self.files(self.edited_tree(revision.tree(), &texts)?), ..revision.clone() })
    }

    /// The files of `revision`, as if they were committed on top of `parent`.
    pub fn stacked(&self, parent: &Revision, revision: &Revision) -> Revision {
        let label = format!("{}+{}", parent.label, revision.tree());
        self.draft_parents.lock().insert(label.clone(), parent.clone());
        Revision { files: revision.files.clone(), commit: None, label }
    }

    /// The file's mode, as a patch gives it.
    pub fn mode(&self, revision: &Revision, file: &str) -> Option<u16> {
        let entries = self.entries(revision.files.entry(path::parent(file))?.id).ok()?;
        Some(entries.iter().find(|entry| path::name(&entry.name) == path::file_name(file))?.mode.value())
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
            self.store_object(&git, revision.tree(), Kind::Tree)?;
            let commit = || -> gix::Result<ContentId> {
                let committer = git.committer().transpose()?.unwrap_or_default();
                let author = git.author().transpose()?.unwrap_or(committer);
                Ok(git.new_commit_as(committer, author, message, revision.tree(), [parent])?.id)
            };
            parent = commit().map_err(self.store.failed_to("write a commit"))?;
            let change =
                Change::Update { log: Default::default(), expected: PreviousValue::MustNotExist, new: parent.into() };
            edits.push(RefEdit { change, name, deref: false });
        }
        git.edit_references(edits).map_err(self.store.failed_to("create the branches"))?;
        Ok(())
    }

    /// Writes the object, and all below it, unless Git has it.
    fn store_object(&self, git: &gix::Repository, id: ContentId, kind: Kind) -> Result<(), Error> {
        if git.has_object(id) {
            return Ok(());
        }
        for entry in if kind == Kind::Tree { self.entries(id)? } else { Vec::new() } {
            match entry.mode.kind() {
                GitKind::Commit => {}
                GitKind::Tree => self.store_object(git, entry.id, Kind::Tree)?,
                _ => self.store_object(git, entry.id, Kind::Blob)?,
            }
        }
        let failure = |reason: &dyn std::fmt::Display| self.store.failure(&format!("write {kind} {id}"), reason);
        let bytes = self.store.read(id, kind, "").map_err(|error| failure(&error))?;
        let written = git.objects.write_buf(kind, &bytes).map_err(|error| failure(&error))?;
        if written != id {
            return Err(Error::new("a file of the work tree is not as Git would store it", "commit the change first"));
        }
        Ok(())
    }

    fn entries(&self, tree: ContentId) -> Result<Vec<TreeEntry>, Error> {
        let failure = |reason: &dyn std::fmt::Display| self.store.failure(&format!("read tree {tree}"), reason);
        let bytes = self.store.read(tree, Kind::Tree, "").map_err(|error| failure(&error))?;
        let entries = TreeRefIter::from_bytes(&bytes, tree.kind()).map(|entry| {
            let entry = entry.map_err(|error| failure(&error))?;
            Ok(TreeEntry { mode: entry.mode, name: entry.filename.to_vec(), id: entry.oid.into() })
        });
        entries.collect()
    }

    /// `texts` are by their paths below `tree`.
    fn edited_tree(&self, tree: ContentId, texts: &[(&str, &[u8])]) -> Result<ContentId, Error> {
        let mut bytes = Vec::new();
        for TreeEntry { mode, name, mut id } in self.entries(tree)? {
            let shown = path::name(&name);
            let below: Vec<_> =
                texts.iter().filter_map(|(file, text)| Some((path::strip(file, &shown)?, *text))).collect();
            match below[..] {
                [] => {}
                [("", text)] => id = self.held(Kind::Blob, text)?,
                _ => id = self.edited_tree(id, &below)?,
            }
            bytes.extend([format!("{:o} ", mode.value()).as_bytes(), &name, b"\0", id.as_bytes()].concat());
        }
        self.held(Kind::Tree, &bytes)
    }

    fn held(&self, kind: Kind, bytes: &[u8]) -> Result<ContentId, Error> {
        let hash = self.store.with_git(gix::Repository::object_hash);
        let id = gix::objs::compute_hash(hash, kind, bytes).map_err(self.store.failed_to("hash an edit"))?;
        self.store.hold([(id, Held::Bytes(bytes.into()))]);
        Ok(id)
    }
}
