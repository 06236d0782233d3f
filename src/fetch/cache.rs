//! Downloads kept between runs. Each is one file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use tempfile::NamedTempFile;

use super::prelude::*;
use super::{path_from_env, sha256, unpack};

pub struct Cache(Option<PathBuf>);

impl Default for Cache {
    fn default() -> Self {
        let shared = || path_from_env("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
        Self(path_from_env("PRUNELINT_CACHE_DIR").or_else(|| Some(shared()?.join("prunelint"))))
    }
}

impl Cache {
    /// An archive that cannot change, unpacked. A damaged entry is replaced, and a read-only cache only costs time.
    pub fn archive(&self, key: &str, download: impl FnOnce() -> Result<Vec<u8>>) -> Result<Snapshot> {
        if let Some(files) = self.stored_archive(key) {
            return Ok(files);
        }
        let bytes = download()?;
        let files = unpack(&bytes, limits::DOWNLOAD_BYTES)?;
        self.store(key, |file| file.write_all(&bytes));
        Ok(Arc::new(files))
    }

    pub fn stored_archive(&self, key: &str) -> Option<Snapshot> {
        Some(Arc::new(unpack(&fs::read(self.path(key)?).ok()?, limits::DOWNLOAD_BYTES).ok()?))
    }

    pub fn open(&self, key: &str) -> Option<File> {
        File::open(self.path(key)?).ok()
    }

    pub fn store(&self, key: &str, write: impl FnOnce(&mut File) -> io::Result<()>) {
        let Some((directory, path)) = self.0.as_ref().zip(self.path(key)) else { return };
        _ = fs::create_dir_all(directory).and_then(|()| {
            let _guard = crate::process::CleanupGuard::new()?;
            let mut file = NamedTempFile::new_in(directory)?;
            write(file.as_file_mut())?;
            Ok(file.persist(path)?)
        });
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(sha256(key.as_bytes())))
    }
}
