//! `--fetch`: downloads charts, repositories and files, from the hosts that it has been told to trust.
//!
//! Every error is a clause for people, and never holds a credential.

mod address;
mod archive;
mod cache;
mod git;
mod http;
mod index;
mod registry;
mod resource;
mod versions;

use std::sync::{Arc, OnceLock};

use ecow::{EcoString, eco_format};
use foldhash::HashMap;
use parking_lot::Mutex;
use url::Url;

pub use address::is_git_url;
pub use archive::unpack;
pub use git::Reference;
pub use versions::highest_tag;

use self::address::Hosts;
use self::cache::Cache;
use self::http::Client;
use self::index::Index;
use self::resource::Resource;
use crate::basics::hex;
use crate::limits;
use crate::snapshot::{MemoryFiles, Snapshot, path};

type Result<T> = std::result::Result<T, EcoString>;

/// A chart in a Helm repository or an OCI registry.
#[derive(Clone, Copy, Debug, Hash)]
pub struct RemoteChart<'a> {
    /// An HTTP URL, or a registry's address with or without `oci://`.
    pub repository: &'a str,
    /// Empty if a registry's address ends in it.
    pub name: &'a str,
    /// A version, a range, a tag or a digest. Empty for the highest version.
    pub version: &'a str,
}

impl<'a> RemoteChart<'a> {
    /// Its name alone, which is the same in every mirror.
    pub fn short_name(&self) -> &'a str {
        path::file_name(if self.name.is_empty() { self.repository.trim_end_matches('/') } else { self.name })
    }
}

/// Computes each value once, however many threads ask for it.
struct Once<T>(Mutex<HashMap<String, Arc<OnceLock<Result<T>>>>>);

impl<T: Clone> Once<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, key: &str, compute: impl FnOnce() -> Result<T>) -> Result<T> {
        let slot = self.0.lock().entry(key.into()).or_default().clone();
        slot.get_or_init(compute).clone()
    }
}

pub struct Fetcher {
    client: Client,
    cache: Cache,
    trees: Once<Snapshot>,
    indexes: Once<Arc<Index>>,
}

impl Default for Fetcher {
    /// It trusts no host yet.
    fn default() -> Self {
        Self { client: Client::new(), cache: Cache::of_user(), trees: Once::new(), indexes: Once::new() }
    }
}

impl Fetcher {
    /// Trusts the hosts of these addresses, and no others. Says whether that is a change.
    pub fn trust<'a>(&self, addresses: impl IntoIterator<Item = &'a str>) -> bool {
        let (hosts, mut trusted) = (Hosts::of(addresses), self.client.trusted.write());
        std::mem::replace(&mut *trusted, hosts) != *trusted
    }

    /// A chart's archive, unpacked.
    pub fn chart(&self, chart: RemoteChart) -> Result<Snapshot> {
        let is_indexed = chart.repository.starts_with("http://") || chart.repository.starts_with("https://");
        let url = self.admit(chart.repository)?;
        let key = format!("chart {url} {} {}", chart.name, chart.version);
        let download = || match is_indexed {
            true => self.indexes.get(url.as_str(), || Index::read(&self.client, &url))?.download(&self.client, chart),
            false => registry::download(&self.client, &url, chart),
        };
        let unpacked = |bytes: &[u8]| unpack(bytes, limits::CHART_BYTES);
        self.trees.get(&key, || {
            Ok(Arc::new(match versions::is_exact(chart.version) {
                true => self.cache.get(&key, download, unpacked)?,
                false => unpacked(&download()?)?,
            }))
        })
    }

    /// One revision of a Git repository.
    pub fn repository(&self, address: &str, reference: Reference) -> Result<Snapshot> {
        let url = self.admit(address)?;
        self.trees.get(&format!("repository {url} {reference:?}"), || {
            let _progress = self.client.progress(&url);
            let commit = git::resolve(&url, reference)?;
            let unpacked = |bytes: &[u8]| unpack(bytes, limits::DOWNLOAD_BYTES);
            let files = self.cache.get(&format!("commit {url} {commit}"), || git::archive(&url, &commit), unpacked)?;
            Ok(archive::labelled(files, address::label(&url)))
        })
    }

    /// The tree that holds an entry of a kustomization's `resources`, and the entry's path in it.
    pub fn resource(&self, entry: &str) -> Result<(Snapshot, String)> {
        match Resource::of(entry) {
            Resource::Directory { repository, path, reference } => {
                let reference = if reference.is_empty() { Reference::Default } else { Reference::Any(&reference) };
                Ok((self.repository(&repository, reference)?, path))
            }
            Resource::File => {
                let url = self.admit(entry)?;
                let path = path::clamp(url.path());
                let files = self.trees.get(url.as_str(), || {
                    let bytes = self.client.get(&url, &[])?.success(limits::FILE_BYTES)?;
                    Ok(archive::labelled(MemoryFiles::new([(&path, bytes)]), address::host(&url)))
                })?;
                Ok((files, path))
            }
        }
    }

    /// The URL for an address that the repository gives, if its host is trusted.
    fn admit(&self, address: &str) -> Result<Url> {
        let url = address::url(address).ok_or("its address is not one that can be downloaded from")?;
        match self.client.trusted.read().has(&url) {
            true => Ok(url),
            false => Err(eco_format!(
                "the base revision does not name the host `{}`; add it to `hosts:` in the config first",
                address::host(&url)
            )),
        }
    }
}

fn sha256(bytes: &[u8]) -> String {
    hex(&<sha2::Sha256 as sha2::Digest>::digest(bytes))
}
