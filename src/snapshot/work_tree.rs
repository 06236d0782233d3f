//! The work tree, as the tree that `git add --all` would stage.

use std::fs;

use gix::bstr::ByteSlice;
use gix::index::entry::{Flags, Mode, Stage, Stat, stat};
use gix::index::fs::Metadata;
use gix::index::{Entry, State};
use gix::worktree::stack::state::{attributes, ignore::Source};
use walkdir::{DirEntry, WalkDir};

use super::disk;
use super::line_endings::LineEndings;
use super::memory::content_id;
use super::prelude::*;
use super::tree_files::{self, TreeFile};

/// The root's id. The store holds all that Git does not have.
pub fn write_tree(store: &Store, root: &Path, index: &State) -> Result<ContentId, Error> {
    let mut git = store.with_git(Clone::clone);
    drop_unreadable_user_files(&mut git).map_err(store.failed_to("read Git's configuration"))?;
    let files = Scan::new(store, &git, index)?.walk(root)?;
    tree_files::write_tree(store, files, index.object_hash())
}

/// Git does without the user's own ignore and attribute files if it may not read them, as in a container
/// whose `HOME` is somebody else's. gix would give up.
fn drop_unreadable_user_files(git: &mut gix::Repository) -> gix::Result<()> {
    let (nothing, nowhere) = (State::new(git.object_hash()), git.git_dir().join("no such file"));
    let unreadable = [
        ("core.excludesFile", git.excludes(&nothing, None, Source::IdMapping).is_err()),
        ("core.attributesFile", git.attributes_only(&nothing, attributes::Source::IdMapping).is_err()),
    ];
    for (key, _) in unreadable.into_iter().filter(|(_, is_unreadable)| *is_unreadable) {
        let mut config = git.config_snapshot_mut();
        config.append_config([format!("{key}={}", nowhere.display()).as_str()], gix::config::Source::Api)?;
        config.commit()?;
    }
    Ok(())
}

struct Scan<'a, 'git> {
    store: &'git Store,
    index: &'a State,
    /// Every tracked path. A directory has no entry, unless a sparse index holds it whole.
    tracked: HashMap<&'a [u8], Option<&'a Entry>>,
    excludes: gix::AttributeStack<'git>,
    line_endings: LineEndings<'git>,
    has_executable_bit: bool,
    has_symlinks: bool,
    decomposes_names: bool,
    files: Vec<TreeFile<'a>>,
}

impl<'a: 'git, 'git> Scan<'a, 'git> {
    fn new(store: &'git Store, git: &'git gix::Repository, index: &'a State) -> Result<Self, Error> {
        let mut tracked = HashMap::default();
        for entry in index.entries() {
            let path = entry.path(index).trim_end_with(|end| end == '/');
            tracked.insert(path, Some(entry));
            for slash in path.rfind_iter("/") {
                if tracked.contains_key(&path[..slash]) {
                    break;
                }
                tracked.insert(&path[..slash], None);
            }
        }
        let not_checked_out = index.entries().iter().filter(|entry| entry.flags.contains(Flags::SKIP_WORKTREE));
        let failed = store.failed_to("read Git's configuration");
        let file_system = git.filesystem_options().map_err(failed)?;
        Ok(Self {
            store,
            index,
            tracked,
            excludes: git.excludes(index, None, Source::WorktreeThenIdMappingIfNotSkipped).map_err(failed)?,
            line_endings: LineEndings::new(git, index),
            has_executable_bit: file_system.executable_bit,
            has_symlinks: file_system.symlink,
            decomposes_names: file_system.precompose_unicode,
            files: not_checked_out.map(|entry| TreeFile::indexed(entry, index)).collect(),
        })
    }

    fn walk(mut self, root: &Path) -> Result<Vec<TreeFile<'a>>, Error> {
        let mut walk = WalkDir::new(root).min_depth(1).into_iter();
        while let Some(found) = walk.next() {
            let found = match found {
                Ok(found) => found,
                Err(error) => {
                    let location = error.path().unwrap_or(root);
                    // Git passes over an untracked directory that it may not enter, such as a container's volume.
                    if location != root && !self.tracked.contains_key(&*self.path_of(location, root)) {
                        continue;
                    }
                    let reason = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    return Err(Error::unreadable(location, reason));
                }
            };
            let path = self.path_of(found.path(), root);
            if !self.visit(&found, &path)? && found.file_type().is_dir() {
                walk.skip_current_dir();
            }
        }
        Ok(self.files)
    }

    /// As the index spells it.
    fn path_of<'p>(&self, location: &'p Path, root: &Path) -> Cow<'p, [u8]> {
        let mut relative = Cow::Borrowed(location.strip_prefix(root).unwrap_or(location));
        if self.decomposes_names {
            relative = gix::utils::str::precompose_path(relative);
        }
        match relative {
            Cow::Borrowed(relative) if cfg!(unix) => relative.as_os_str().as_encoded_bytes().into(),
            _ => relative.as_os_str().as_encoded_bytes().replace(std::path::MAIN_SEPARATOR_STR, "/").into(),
        }
    }

    /// Adds the file that `found` is, or says that it is a directory to enter.
    fn visit(&mut self, found: &DirEntry, path: &[u8]) -> Result<bool, Error> {
        let (kind, location) = (found.file_type(), found.path());
        let tracked = self.tracked.get(path).copied();
        let entry = tracked.flatten();
        if found.file_name() == ".git" || entry.is_some_and(|entry| entry.flags.contains(Flags::SKIP_WORKTREE)) {
            return Ok(false);
        }
        if kind.is_dir() {
            let submodule = entry.filter(|entry| entry.mode.is_submodule());
            if tracked == Some(None) {
                return Ok(true);
            }
            if submodule.is_none() && self.is_ignored(path, Mode::DIR, location)? {
                return Ok(false);
            }
            let is_repository = location.join(".git").exists();
            let id = is_repository.then(|| checked_out_commit(location)).flatten().or(submodule.map(|entry| entry.id));
            self.files.extend(id.map(|id| TreeFile { path: path.to_vec().into(), mode: Mode::COMMIT, id }));
            return Ok(id.is_none());
        }
        if (kind.is_file() || kind.is_symlink()) && (entry.is_some() || !self.is_ignored(path, Mode::FILE, location)?) {
            match self.file(location, path, entry) {
                Ok(file) => self.files.push(file),
                // An editor's scratch file may be gone by now.
                Err(_) if entry.is_none() && !location.exists() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }

    fn is_ignored(&mut self, path: &[u8], mode: Mode, location: &Path) -> Result<bool, Error> {
        let failed =
            |error: gix::Error| Error::unreadable(&location.with_file_name(".gitignore"), error.probable_cause());
        Ok(self.excludes.at_entry(path.as_bstr(), Some(mode)).map_err(failed)?.is_excluded())
    }

    fn file(&mut self, location: &Path, path: &[u8], entry: Option<&'a Entry>) -> Result<TreeFile<'a>, Error> {
        let unreadable = |error| Error::unreadable(location, error);
        let metadata = Metadata::from_path_no_follow(location).map_err(unreadable)?;
        let mode = self.mode(&metadata, entry);
        if let Some(entry) = entry.filter(|entry| entry.mode == mode && self.is_unchanged(entry, &metadata)) {
            return Ok(TreeFile::indexed(entry, self.index));
        }
        let bytes = if metadata.is_symlink() {
            Ok(fs::read_link(location).map_err(unreadable)?.into_os_string().into_encoded_bytes().into())
        } else if entry.is_some() || path::is_yaml(&path.to_str_lossy()) {
            disk::read_file(location)
        } else {
            Err(ReadError::Missing)
        };
        let (id, held) = match bytes {
            Ok(mut bytes) => {
                let mut id = content_id(&bytes);
                if mode != Mode::SYMLINK
                    && entry.is_none_or(|entry| entry.id != id)
                    && let Some(converted) = self.line_endings.as_stored(&bytes, path.as_bstr())
                {
                    (id, bytes) = (content_id(&converted), converted.into());
                }
                (id, Unstored::Bytes(bytes))
            }
            Err(ReadError::Unreadable(reason)) if entry.is_some() => return Err(Error::unreadable(location, reason)),
            // It is too large, or untracked and unlikely to matter.
            Err(_) => {
                let id = disk::stand_in_id(location, &fs::symlink_metadata(location).map_err(unreadable)?);
                (id, Unstored::OnDisk(location.into()))
            }
        };
        self.store.hold([(id, held)]);
        Ok(TreeFile { path: path.to_vec().into(), mode, id })
    }

    /// What the file system cannot tell is taken from the index.
    fn mode(&self, metadata: &Metadata, entry: Option<&Entry>) -> Mode {
        let indexed = entry.map(|entry| entry.mode);
        let is_executable = match self.has_executable_bit {
            true => metadata.is_executable(),
            false => indexed == Some(Mode::FILE_EXECUTABLE),
        };
        if metadata.is_symlink() || (!self.has_symlinks && indexed == Some(Mode::SYMLINK)) {
            Mode::SYMLINK
        } else if is_executable {
            Mode::FILE_EXECUTABLE
        } else {
            Mode::FILE
        }
    }

    /// A file written in the same instant as the index may have changed with no trace in its stat.
    fn is_unchanged(&self, entry: &Entry, metadata: &Metadata) -> bool {
        let options = stat::Options { use_nsec: true, ..Default::default() };
        // Git marks an entry that it caught in that race by zeroing its size.
        let is_marked = entry.stat.size == 0 && !entry.id.is_empty_blob();
        entry.stage() == Stage::Unconflicted
            && !entry.flags.contains(Flags::INTENT_TO_ADD)
            && !is_marked
            && !entry.stat.is_racy(self.index.timestamp(), options)
            && Stat::from_fs(metadata).is_ok_and(|stat| entry.stat.matches(&stat, options))
    }
}

fn checked_out_commit(location: &Path) -> Option<ContentId> {
    Some(gix::open_opts(location, gix::open::Options::isolated()).ok()?.head().ok()?.id()?.detach())
}
