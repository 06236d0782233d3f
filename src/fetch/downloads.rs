//! Each kind of download from start to end, made once in a run and kept in the cache where it cannot change.

use super::cache::Cache;
use super::credentials::Credentials;
use super::git::{self, GitRef, Remote};
use super::index::Index;
use super::prelude::*;
use super::registry::{self, Registry};
use crate::snapshot;

#[derive(Default)]
pub struct Downloads {
    pub client: Client,
    cache: Cache,
    credentials: Credentials,
    archives: Once<Result<Snapshot>>,
    indexes: Once<Result<Arc<Index>>>,
    registries: Once<Arc<registry::State>>,
    remotes: Once<Arc<git::State>>,
}

/// Which layer of which artifact in an OCI repository.
#[derive(Debug, Default)]
pub struct Layer {
    pub version: String,
    pub semver_filter: Option<String>,
    pub media_type: String,
}

impl Downloads {
    /// A chart in a Helm repository over HTTP.
    pub fn indexed_chart(&self, repository: &Target, name: &str, version: &str) -> Result<Snapshot> {
        let key = |version: &str| format!("chart {} {name} {version}", repository.key());
        if let Some(files) = versions::is_exact(version).then(|| self.cache.stored_archive(&key(version))).flatten() {
            return Ok(files);
        }
        let has_login = || self.credentials.for_http(&repository.url).is_some();
        let advise = |error| advised(error, repository, has_login, "give its login to `helm repo add`, or in `.netrc`");
        let authorization = self.http_authorization(repository);
        let read = || Index::read(&self.client, &self.cache, repository, authorization.as_deref()).map(Arc::new);
        let index = self.indexes.get(&repository.key(), read).map_err(advise)?;
        let entry = index.find(name, version)?;
        if let Some((address, version)) = address::oci_reference(&entry.link) {
            let target = self.client.trust.read().target(address);
            return self.artifact(&target, &Layer { version: version.unwrap_or(entry.version), ..Layer::default() });
        }
        let url = index.resolve(&entry.link)?;
        let authorization = authorization.as_deref().filter(|_| url.origin() == repository.url.origin());
        let key = key(if versions::is_exact(version) { version } else { &entry.version });
        self.archive(&key, || self.bytes(&url, authorization, limits::CHART_BYTES)).map_err(advise)
    }

    pub fn artifact(&self, target: &Target, layer: &Layer) -> Result<Snapshot> {
        let state = &self.registries.get(&target.key(), Arc::default);
        let registry = Registry { client: &self.client, credentials: &self.credentials, target, state };
        let download = || {
            let tag = registry.resolve(&layer.version, layer.semver_filter.as_deref())?;
            let digest = || registry.layer(&tag, &layer.media_type);
            let blob = |digest: &str| registry.blob(digest, limits::DOWNLOAD_BYTES);
            if versions::is_exact(&tag) {
                return self.archive(&format!("tag {} {tag} {}", target.key(), layer.media_type), || blob(&digest()?));
            }
            let digest = digest()?;
            self.archive(&format!("blob {} {digest}", target.key()), || blob(&digest))
        };
        let has_login = || self.credentials.for_registry(&target.url).is_some();
        let how = format!("log in with `helm registry login {}`, or `docker login`", address::host(&target.url));
        download().map_err(|error| advised(error, target, has_login, &how))
    }

    pub fn commit(&self, target: &Target, wanted: &GitRef) -> Result<Snapshot> {
        let remote = Remote { client: &self.client, target, state: &self.remotes.get(&target.key(), Arc::default) };
        let download = || {
            let id = remote.resolve(wanted)?;
            self.archive(&format!("commit {} {id}", target.key()), || remote.archive(&id))
        };
        let how = "give Git a login that lets `git ls-remote` read it without a prompt";
        let files = download().map_err(|error| advised(error, target, || false, how))?;
        Ok(snapshot::labelled(files, address::label(&target.url)))
    }

    /// A tree that has the file at the path of its URL.
    pub fn file(&self, target: &Target) -> Result<Snapshot> {
        let has_login = || self.credentials.for_http(&target.url).is_some();
        let bytes = self.bytes(&target.url, self.http_authorization(target).as_deref(), limits::FILE_BYTES);
        let bytes = bytes.map_err(|error| advised(error, target, has_login, "give its login in `.netrc`"))?;
        let files = MemoryFiles::new([(path::clamp(target.url.path()), bytes)]);
        Ok(snapshot::labelled(Arc::new(files), address::host(&target.url)))
    }

    /// It is sent unasked, since some servers answer a stranger with 404 and not with a challenge.
    fn http_authorization(&self, target: &Target) -> Option<String> {
        let is_wanted = target.is_named && target.url.password().is_none();
        is_wanted.then(|| self.credentials.for_http(&target.url))??.basic()
    }

    fn bytes(&self, url: &Url, authorization: Option<&str>, limit: u64) -> Result<Vec<u8>> {
        self.client.get(Request::new(url, authorization), |response| response.bytes(limit))
    }

    fn archive(&self, key: &str, download: impl FnOnce() -> Result<Vec<u8>>) -> Result<Snapshot> {
        self.archives.get(key, || self.cache.archive(key, download))
    }
}

/// Adds to a refusal what would overcome it. `how` says how to log in.
fn advised(error: Error, target: &Target, has_login: impl Fn() -> bool, how: &str) -> Error {
    // Without the login that was held back, a private thing may look like a missing one.
    let is_hidden = error.kind == ErrorKind::Missing && !target.is_named && has_login();
    if error.remedy.is_some() || !(error.kind == ErrorKind::Refused || is_hidden) {
        return error;
    }
    let remedy = if !target.is_named {
        let address = format!("{}://{}", target.url.scheme(), address::label(&target.url));
        format!("credentials go only to addresses that the base revision names, so add `{address}` to `hosts:` first")
    } else if has_login() {
        format!("the login that was found is not enough: {how}")
    } else {
        format!("if it is private, {how}")
    };
    Error { kind: ErrorKind::Refused, ..error }.with_remedy(remedy)
}
