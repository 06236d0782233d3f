//! Git's object store as all threads share it, with the objects that exist only in this process.

use gix::objs::{Find, Kind};
use gix::odb::pack::cache::DecodeEntry;

use super::disk;
use super::prelude::*;
use super::recent::Recent;
use super::tree::Directory;

const HANDLES: usize = 64;
/// Of each thread's cache of delta bases.
const DELTA_BYTES: usize = 4 << 20;
/// Of the blobs read lately: the search for roots, the parser and the rules each ask for the same file.
const BLOB_BYTES: usize = 8 << 20;
/// Entries of decoded trees that outlive their revisions.
const TREE_ENTRIES: usize = 100_000;

/// An object that Git does not have.
#[derive(Clone)]
pub enum Unstored {
    Bytes(Arc<[u8]>),
    /// A file that is read only if somebody asks for it.
    OnDisk(PathBuf),
}

pub struct Store {
    shared: gix::ThreadSafeRepository,
    handles: [Mutex<Option<Box<gix::Repository>>>; HANDLES],
    held: RwLock<HashMap<ContentId, Unstored>>,
    directories: Mutex<Recent<ContentId, Arc<Directory>>>,
    blobs: Mutex<Recent<ContentId, Arc<[u8]>>>,
    fault: Mutex<Option<Error>>,
}

impl Store {
    pub fn discover(directory: &Path) -> Result<Self, Error> {
        let real = directory.canonicalize().map_err(|error| Error::unreadable(directory, error))?;
        let search = gix::discover::upwards::Options { match_ceiling_dir_or_error: false, ..Default::default() };
        let git = gix::discover_with_environment_overrides_opts(&real, search, options());
        Self::of(git.map_err(|error| {
            cannot_open(&real, &error, "run prunelint in a clone of the repository, or name one with `-C DIR`")
        })?)
    }

    /// The repository whose top is `directory`, whatever `GIT_DIR` and its like say.
    pub fn open(directory: &Path) -> Result<Self, Error> {
        let git = gix::open_opts(directory, options().permissions(gix::open::Permissions::isolated()));
        Self::of(git.map_err(|error| cannot_open(directory, &error, "name the top of a clone"))?)
    }

    fn of(git: gix::Repository) -> Result<Self, Error> {
        if git.config_snapshot().string("extensions.refStorage").is_some_and(|format| format != "files") {
            return Err(Error::new(
                "this repository keeps its refs in the reftable format, which prunelint cannot read",
                "run `git refs migrate --ref-format=files`",
            ));
        }
        Ok(Self {
            shared: git.into_sync(),
            handles: std::array::from_fn(|_| Mutex::default()),
            held: RwLock::default(),
            directories: Mutex::new(Recent::new(TREE_ENTRIES)),
            blobs: Mutex::new(Recent::new(BLOB_BYTES)),
            fault: Mutex::default(),
        })
    }

    pub fn work_directory(&self) -> Option<&Path> {
        self.shared.work_dir()
    }

    /// Lends this thread's handle. No lock is held meanwhile, so calls may nest.
    pub fn with_git<T>(&self, work: impl FnOnce(&gix::Repository) -> T) -> T {
        let slot = &self.handles[rayon::current_thread_index().map_or(0, |index| (index + 1) % HANDLES)];
        let idle = slot.lock().take();
        let git = idle.unwrap_or_else(|| {
            let mut git = self.shared.to_thread_local();
            git.objects.set_pack_cache(|| Box::new(DeltaBases(Recent::new(DELTA_BYTES))));
            Box::new(git)
        });
        let result = work(&git);
        *slot.lock() = Some(git);
        result
    }

    /// A handle with room to undo the deltas of the largest file allowed, which takes several times its size.
    pub fn roomy_git(&self) -> gix::Result<gix::Repository> {
        let mut git = self.shared.to_thread_local();
        git.reload_with(|options| allocating_at_most(options, 8 * limits::FILE_BYTES))?;
        Ok(git)
    }

    pub fn hold(&self, objects: impl IntoIterator<Item = (ContentId, Unstored)>) {
        self.held.write().extend(objects);
    }

    /// The bytes of a blob or tree. `path` is for the message.
    pub fn read(&self, id: ContentId, kind: Kind, path: &str) -> Result<Arc<[u8]>, ReadError> {
        if kind != Kind::Blob {
            return self.load(id, kind, path);
        }
        if let Some(bytes) = self.blobs.lock().get(id) {
            return Ok(bytes.clone());
        }
        let bytes = self.load(id, kind, path)?;
        Ok(self.blobs.lock().keep(id, bytes.clone(), bytes.len()).clone())
    }

    fn load(&self, id: ContentId, kind: Kind, path: &str) -> Result<Arc<[u8]>, ReadError> {
        let held = self.held.read().get(&id).cloned();
        match held {
            Some(Unstored::Bytes(bytes)) => Ok(bytes),
            Some(Unstored::OnDisk(location)) => disk::read_file(&location).inspect_err(|error| {
                if *error != ReadError::TooLarge {
                    self.note_fault(Error::unreadable(&location, error));
                }
            }),
            None if id.is_empty_tree() || id.is_empty_blob() => Ok(Arc::default()),
            None => self.with_git(|git| self.inflate(git, id, kind)).inspect_err(|error| {
                if *error != ReadError::TooLarge || kind != Kind::Blob {
                    self.note_damage(path, error);
                }
            }),
        }
    }

    /// Reading the header first would open every object twice, so gix's allocation limit stops a large one instead.
    fn inflate(&self, git: &gix::Repository, id: ContentId, kind: Kind) -> Result<Arc<[u8]>, ReadError> {
        let find = |git: &gix::Repository| -> gix::Result<Option<Arc<[u8]>>> {
            let mut buffer = git.empty_reusable_buffer();
            let object = git.objects.try_find(&id, &mut buffer)?;
            Ok(object.filter(|object| object.kind == kind).map(|object| object.data.into()))
        };
        let mut found = find(git);
        if found.is_err() {
            if git.find_header(id).is_ok_and(|header| header.size() > limits::FILE_BYTES) {
                return Err(ReadError::TooLarge);
            }
            found = self.roomy_git().and_then(|git| find(&git));
        }
        match found {
            Ok(Some(bytes)) => Ok(bytes),
            Ok(None) => Err(ReadError::Unreadable(format!("{kind} {id} is missing"))),
            Err(error) => Err(ReadError::Unreadable(format!("{kind} {id} is corrupt: {}", error.probable_cause()))),
        }
    }

    /// The tree `id`, decoded once for all the revisions that have it.
    pub fn directory(&self, id: ContentId, path: &str) -> Option<Arc<Directory>> {
        if let Some(known) = self.directories.lock().get(id) {
            return Some(known.clone());
        }
        let Some(directory) = Directory::decode(&self.read(id, Kind::Tree, path).ok()?, id.kind()) else {
            self.note_damage(path, &format!("tree {id} is corrupt"));
            return None;
        };
        let weight = directory.listing.len() + 1;
        Some(self.directories.lock().keep(id, Arc::new(directory), weight).clone())
    }

    fn note_damage(&self, path: &str, reason: &dyn std::fmt::Display) {
        self.note_fault(self.failure(&format!("read {}", super::path::display(path)), reason));
    }

    /// Keeps the fault that sorts first, so that the message does not depend on which thread came first.
    pub fn note_fault(&self, error: Error) {
        let mut fault = self.fault.lock();
        if fault.as_ref().is_none_or(|known| error.cause < known.cause) {
            *fault = Some(error);
        }
    }

    pub fn has_fault(&self) -> bool {
        self.fault.lock().is_some()
    }

    pub fn take_fault(&self) -> Result<(), Error> {
        self.fault.lock().take().map_or(Ok(()), Err)
    }

    /// The error for an `action` that the store could not serve, with the remedy for this kind of clone.
    pub fn failure(&self, action: &str, reason: &dyn std::fmt::Display) -> Error {
        match self.with_git(promisor) {
            Some(remote) => Error::new(
                format!("cannot {action} in this partial clone: {reason}"),
                format!("run `git fetch --refetch --no-filter {remote}`, or clone without `--filter`"),
            ),
            None => {
                Error::new(format!("cannot {action}: {reason}"), "run `git fsck` to see the damage, or clone again")
            }
        }
    }

    /// For `map_err` on a gix call.
    pub fn failed_to<'a>(&'a self, action: &'a str) -> impl Fn(gix::Error) -> Error + Copy + 'a {
        move |error| self.failure(action, &error.probable_cause())
    }
}

fn options() -> gix::open::Options {
    // Git distrusts another user's checkout for the programs that its config names. None is run here.
    allocating_at_most(gix::open::Options::default().with_trust(gix::sec::Trust::Full), limits::FILE_BYTES)
}

fn cannot_open(directory: &Path, error: &gix::Error, remedy: &str) -> Error {
    let cause = error.probable_cause().to_string();
    match cause.contains("\"sha256\"") {
        true => Error::new(
            "this repository names its objects by SHA-256, which prunelint cannot read",
            "check a copy in the SHA-1 format, which `git fast-export` and `git fast-import` can make",
        ),
        false => Error::new(format!("cannot open a Git repository at {}: {cause}", directory.display()), remedy),
    }
}

fn allocating_at_most(options: gix::open::Options, bytes: u64) -> gix::open::Options {
    // A controller clones no replace refs, so they must not change what a commit holds.
    options.config_overrides([format!("gitoxide.objects.allocLimit={bytes}"), "core.useReplaceRefs=false".into()])
}

/// The remote that has what a partial clone left out.
fn promisor(git: &gix::Repository) -> Option<String> {
    let config = git.config_snapshot();
    let mut remotes = git.remote_names().into_iter().map(|name| name.to_string());
    let named = remotes.find(|name| config.boolean(format!("remote.{name}.promisor").as_str()) == Some(true));
    named.or_else(|| Some(config.string("extensions.partialClone")?.to_string()))
}

/// An object's bytes, kind and packed size.
type DeltaBase = (Box<[u8]>, Kind, usize);

struct DeltaBases(Recent<(u32, u64), DeltaBase>);

impl DecodeEntry for DeltaBases {
    fn put(&mut self, pack: u32, offset: u64, data: &[u8], kind: Kind, packed_size: usize) {
        if data.len() < DELTA_BYTES {
            self.0.keep((pack, offset), (data.into(), kind, packed_size), data.len() + size_of::<DeltaBase>());
        }
    }

    fn get(&mut self, pack: u32, offset: u64, out: &mut Vec<u8>) -> Option<(Kind, usize)> {
        let (data, kind, packed_size) = self.0.get((pack, offset))?;
        out.clear();
        out.extend_from_slice(data);
        Some((*kind, *packed_size))
    }
}
