//! Charts, artifacts, repositories and files that are not in this repository: from the local sources of `--source`,
//! or with `--fetch` from the hosts that it has been told to trust.

mod address;
mod agents;
mod archive;
mod cache;
mod credentials;
mod downloads;
mod error;
mod git;
mod http;
mod index;
mod local;
mod local_chart;
mod once;
mod prelude;
mod registry;
mod resource;
mod retry;
mod trust;
mod versions;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

pub use self::address::{is_git_url, key as label_of};
pub use self::archive::unpack;
use self::downloads::{Downloads, Layer};
pub use self::error::{Error, ErrorKind};
use self::error::{Result, error};
pub use self::local::LocalSource;
use self::once::Once;
use self::resource::Resource;
use self::trust::Target;
pub use self::trust::Trust;
pub use self::versions::highest_tag;
use crate::basics::hex;
use crate::limits;
use crate::snapshot::{self, Snapshot, path};

/// Which revision of a source an owner reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference<'a> {
    Default,
    Branch(&'a str),
    Tag(&'a str),
    Commit(&'a str),
    /// The highest tag in a range.
    Semver(&'a str),
    /// A branch, a tag, a commit or a range, tried in that order.
    Any(&'a str),
}

/// A chart in a Helm repository or an OCI registry.
#[derive(Clone, Copy, Debug, Hash)]
pub struct RemoteChart<'a> {
    /// An HTTP URL, or a registry's address with or without `oci://`.
    pub repository: &'a str,
    /// Empty if a registry's address ends in it.
    pub name: &'a str,
    /// A version, a range, a tag or a digest. Empty for the highest version.
    pub version: &'a str,
    /// As in [`Artifact`].
    pub semver_filter: Option<&'a str>,
}

impl<'a> RemoteChart<'a> {
    pub fn new(repository: &'a str, name: &'a str, version: &'a str) -> Self {
        Self { repository, name, version, semver_filter: None }
    }

    /// Its name alone, which is the same in every mirror.
    pub fn short_name(&self) -> &'a str {
        path::file_name(if self.name.is_empty() { self.repository.trim_end_matches('/') } else { self.name })
    }
}

/// An archive of manifests in an OCI registry.
#[derive(Clone, Copy, Debug, Default)]
pub struct Artifact<'a> {
    pub repository: &'a str,
    /// A tag, a digest or a range.
    pub version: &'a str,
    /// Makes `version` a range even if it looks like a tag, over the tags that match.
    pub semver_filter: Option<&'a str>,
    /// Of the layer. Empty for the first archive.
    pub media_type: &'a str,
}

/// How far a [`Fetcher`] goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// It reads only the repositories of local sources, which cost next to nothing.
    Defer,
    /// The same, and it starts each download for a later call to find.
    Prefetch,
    Wait,
    /// The same, and a local source that lacks the version asked for gives the one that it has.
    AnyVersion,
}

pub struct Fetcher {
    shared: Arc<Shared>,
    mode: Mode,
}

#[derive(Default)]
struct Shared {
    local: Vec<LocalSource>,
    is_online: bool,
    downloads: Downloads,
    results: Once<Result<Snapshot>>,
    /// Apart from the threads that render, since these mostly wait.
    pool: OnceLock<Option<ThreadPool>>,
}

impl Fetcher {
    /// It trusts no host yet.
    pub fn new(local: Vec<LocalSource>, is_online: bool) -> Self {
        Self { shared: Arc::new(Shared { local, is_online, ..Shared::default() }), mode: Mode::Wait }
    }

    pub fn is_online(&self) -> bool {
        self.shared.is_online
    }

    /// Replaces what it trusts. Says whether that is a change.
    pub fn trust(&self, trust: Trust) -> bool {
        let mut trusted = self.shared.downloads.client.trust.write();
        std::mem::replace(&mut *trusted, trust) != *trusted
    }

    pub fn in_mode(&self, mode: Mode) -> Self {
        Self { shared: self.shared.clone(), mode }
    }

    pub fn has_local(&self, address: &str) -> bool {
        self.local(address).is_some()
    }

    /// A chart's archive, unpacked.
    pub fn chart(&self, chart: RemoteChart) -> Result<Snapshot> {
        if let Some(found) = self.shared.local.iter().find_map(|local| local.chart(chart, self.takes_any_version())) {
            return if self.waits() { found } else { Err(deferred()) };
        }
        let mut target = self.admit(chart.repository)?;
        let [name, version] = [chart.name, chart.version].map(String::from);
        if chart.repository.starts_with("http://") || chart.repository.starts_with("https://") {
            let key = format!("chart {} {name} {version}", target.key());
            return self.run(key, move |downloads| downloads.indexed_chart(&target, &name, &version));
        }
        let inside = target.url.path().trim_matches('/').to_owned();
        target.url.set_path(&path::clamp(&format!("{inside}/{name}")));
        // A named repository stands for the charts below it, and a name must not lead out of there.
        let is_below = path::strip(target.url.path().trim_matches('/'), &inside).is_some() && !name.contains('%');
        target.is_named = target.is_named && is_below || self.admit(target.url.as_str())?.is_named;
        self.layer(target, Layer { version, semver_filter: chart.semver_filter.map(String::from), ..Layer::default() })
    }

    pub fn artifact(&self, artifact: Artifact) -> Result<Snapshot> {
        if let Some(local) = self.local(artifact.repository) {
            return local.artifact(artifact.version, self.takes_any_version());
        }
        let target = self.admit(artifact.repository)?;
        let label = address::label(&target.url);
        let [version, media_type] = [artifact.version, artifact.media_type].map(String::from);
        let layer = Layer { version, semver_filter: artifact.semver_filter.map(String::from), media_type };
        Ok(snapshot::labelled(self.layer(target, layer)?, label))
    }

    /// One revision of a Git repository.
    pub fn repository(&self, address: &str, reference: Reference) -> Result<Snapshot> {
        if let Some(local) = self.local(address) {
            return local.revision(reference, self.takes_any_version());
        }
        let (target, wanted) = (self.admit(address)?, reference.into());
        self.run(format!("git {} {wanted:?}", target.key()), move |downloads| downloads.commit(&target, &wanted))
    }

    /// The tree that holds an entry of a kustomization's `resources`, and the entry's path in it.
    pub fn resource(&self, entry: &str) -> Result<(Snapshot, String)> {
        match Resource::of(entry) {
            Resource::Directory { repository, path, reference } => {
                Ok((self.repository(&repository, Reference::Any(&reference))?, path))
            }
            Resource::File => {
                let target = self.admit(entry)?;
                let path = path::clamp(target.url.path());
                Ok((self.run(format!("file {}", target.key()), move |downloads| downloads.file(&target))?, path))
            }
        }
    }

    fn layer(&self, target: Target, layer: Layer) -> Result<Snapshot> {
        self.run(format!("layer {} {layer:?}", target.key()), move |downloads| downloads.artifact(&target, &layer))
    }

    fn admit(&self, address: &str) -> Result<Target> {
        if !self.is_online() {
            return Err(error!(Offline, "downloads are off"));
        }
        let target = self.shared.downloads.client.trust.read().admit(address);
        target.map_err(|error| if self.waits() { error } else { deferred() })
    }

    fn local(&self, address: &str) -> Option<&LocalSource> {
        self.shared.local.iter().find(|local| local.stands_for(address))
    }

    fn waits(&self) -> bool {
        matches!(self.mode, Mode::Wait | Mode::AnyVersion)
    }

    fn takes_any_version(&self) -> bool {
        self.mode == Mode::AnyVersion
    }

    fn run(&self, key: String, job: impl FnOnce(&Downloads) -> Result<Snapshot> + Send + 'static) -> Result<Snapshot> {
        let starts = self.mode == Mode::Prefetch && self.shared.results.claim(&key);
        let shared = self.shared.clone();
        let run = move || shared.results.get(&key, || job(&shared.downloads));
        if self.waits() {
            return run();
        }
        let build = || ThreadPoolBuilder::new().num_threads(limits::PARALLEL_DOWNLOADS).build().ok();
        if starts && let Some(pool) = self.shared.pool.get_or_init(build) {
            pool.spawn_fifo(move || _ = run());
        }
        Err(deferred())
    }
}

fn deferred() -> Error {
    error!(Deferred, "it is left for later")
}

fn sha256(bytes: &[u8]) -> String {
    hex(&<sha2::Sha256 as sha2::Digest>::digest(bytes))
}

fn path_from_env(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
