//! Downloads kept between runs. Each is one file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use tempfile::NamedTempFile;

use super::{Result, path_from_env, sha256};

pub struct Cache(Option<PathBuf>);

impl Cache {
    pub fn of_user() -> Self {
        let shared = || path_from_env("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
        Self(path_from_env("PRUNELINT_CACHE_DIR").or_else(|| Some(shared()?.join("prunelint"))))
    }

    /// What `open` makes of a download that cannot change. An entry that it refuses is replaced, and a cache that
    /// cannot be written only costs time.
    pub fn get<T>(
        &self,
        key: &str,
        download: impl FnOnce() -> Result<Vec<u8>>,
        open: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<T> {
        if let Some(opened) = self.path(key).and_then(|path| open(&fs::read(path).ok()?).ok()) {
            return Ok(opened);
        }
        let bytes = download()?;
        let opened = open(&bytes)?;
        self.store(key, |file| file.write_all(&bytes));
        Ok(opened)
    }

    pub fn open(&self, key: &str) -> Option<File> {
        File::open(self.path(key)?).ok()
    }

    pub fn store(&self, key: &str, write: impl FnOnce(&mut File) -> io::Result<()>) {
        let Some((directory, path)) = self.0.as_ref().zip(self.path(key)) else { return };
        _ = fs::create_dir_all(directory).and_then(|()| {
            let _presence = crate::process::Presence::new()?;
            let mut file = NamedTempFile::new_in(directory)?;
            write(file.as_file_mut())?;
            Ok(file.persist(path)?)
        });
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(sha256(key.as_bytes())))
    }
}
