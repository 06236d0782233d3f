//! The index of a Helm repository. It stays on disk, and is revalidated by its ETag.

mod entries;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};

pub use self::entries::ChartVersion;
use super::cache::Cache;
use super::http;
use super::prelude::*;

const ETAG_BYTES: u64 = 4096;

pub struct Index {
    url: Url,
    file: Mutex<File>,
    /// Where in that file the index begins.
    start: u64,
    charts: Once<Option<Arc<[ChartVersion]>>>,
}

impl Index {
    pub fn read(client: &Client, cache: &Cache, repository: &Target, authorization: Option<&str>) -> Result<Self> {
        let mut url = repository.url.clone();
        url.set_path(&format!("{}/index.yaml", url.path().trim_end_matches('/')));
        let key = format!("index {}", repository.key());
        let kept = cache.open(&key).and_then(read_heading);
        let headers = Vec::from_iter(kept.iter().map(|(_, _, etag)| ("if-none-match", etag.as_str())));
        let download = |response: Response| {
            if response.status() == 304 && kept.is_some() {
                return Ok(None);
            }
            let etag = response.header("etag").map(String::from);
            let mut file =
                tempfile::tempfile().map_err(|error| error!(Outage, "no file can be made: {}", error.kind()))?;
            let length = response.copy(limits::INDEX_BYTES, &mut file)?;
            if let Some(etag) = etag {
                cache.store(&key, |entry| {
                    writeln!(entry, "{length} {etag}")?;
                    file.rewind().and_then(|()| io::copy(&mut file, entry)).map(drop)
                });
            }
            Ok(Some((file, 0)))
        };
        let fresh = client.get(Request { headers: &headers, ..Request::new(&url, authorization) }, download);
        // This is how GitHub and GitLab refuse a private repository.
        let fresh = fresh.map_err(|error| match error.kind {
            ErrorKind::Missing => Error { kind: ErrorKind::Refused, ..error },
            _ => error,
        })?;
        let (file, start) = fresh.or(kept.map(|(file, start, _)| (file, start))).ok_or_else(|| not_an_index(&url))?;
        Ok(Self { url, file: Mutex::new(file), start, charts: Once::default() })
    }

    /// The entry that Helm picks for a version or a range.
    pub fn find(&self, chart: &str, version: &str) -> Result<ChartVersion> {
        let entries =
            self.charts.get(chart, || entries::read(&mut *self.file.lock(), self.start, chart).map(Arc::from));
        let entries = entries.ok_or_else(|| not_an_index(&self.url))?;
        let picked = versions::pick(version, entries.iter().map(|entry| entry.version.as_str()));
        let entry = entries.iter().find(|entry| Some(entry.version.as_str()) == picked);
        entry.cloned().ok_or_else(|| error!(Missing, "`{}` does not list {chart} {version}", address::label(&self.url)))
    }

    /// As Helm's `ResolveReferenceURL`, which hands the repository's query on to a relative link.
    pub fn resolve(&self, link: &str) -> Result<Url> {
        let mut url = http::follow(&self.url, link)?;
        if Url::parse(link).is_err() && url.query().is_none() && url.origin() == self.url.origin() {
            url.set_query(self.url.query());
        }
        Ok(url)
    }
}

/// A cached index follows a line with its length and its ETag. Gives where it begins, and the ETag.
fn read_heading(file: File) -> Option<(File, u64, String)> {
    let mut line = String::new();
    let start = BufReader::new((&file).take(ETAG_BYTES)).read_line(&mut line).ok()? as u64;
    let (length, etag) = line.strip_suffix('\n')?.split_once(' ')?;
    let is_whole = file.metadata().ok()?.len().checked_sub(start) == Some(length.parse().ok()?);
    is_whole.then(|| (file, start, etag.into()))
}

fn not_an_index(url: &Url) -> Error {
    error!(Unsupported, "`{}` is not the index of a Helm repository", address::label(url))
}
