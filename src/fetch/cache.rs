//! Downloads that cannot change, kept between runs. Each is one file that appears whole or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{Result, sha256};

pub struct Cache(Option<PathBuf>);

impl Cache {
    pub fn of_user() -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        Self(variable("PRUNELINT_CACHE_DIR").or_else(|| Some(shared()?.join("prunelint"))))
    }

    /// What `open` makes of the download. An entry that it refuses is replaced, and a cache that cannot be
    /// written only costs time.
    pub fn get<T>(
        &self,
        key: &str,
        download: impl FnOnce() -> Result<Vec<u8>>,
        open: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let name = format!("{}.tgz", sha256(key.as_bytes()));
        let kept = self.0.as_ref().and_then(|directory| fs::read(directory.join(&name)).ok());
        if let Some(opened) = kept.and_then(|bytes| open(&bytes).ok()) {
            return Ok(opened);
        }
        let bytes = download()?;
        let opened = open(&bytes)?;
        self.0.as_ref().inspect(|directory| _ = store(directory, &name, &bytes));
        Ok(opened)
    }
}

fn store(directory: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(bytes)?;
    file.persist(directory.join(name))?;
    Ok(())
}
