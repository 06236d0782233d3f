//! Puts an edited revision on disk.

use std::io::Write;
use std::path::Path;
use std::{fs, io};

use crate::snapshot::{Revision, changed_paths};

/// Writes the files in which `edited` differs from `original`, which is the work tree at `root`.
pub fn save(root: &Path, original: &Revision, edited: &Revision) -> io::Result<()> {
    let root = root.canonicalize()?;
    for file in changed_paths(&*original.files, &*edited.files) {
        let outside = || io::Error::other(format!("{file} is not in this work tree"));
        let path = root.join(&file).canonicalize().ok().filter(|path| path.starts_with(&root)).ok_or_else(outside)?;
        let mut text = String::from_utf8_lossy(&edited.files.read(&file).map_err(io::Error::other)?).into_owned();
        // A revision has Git's line endings, which may not be those of the checkout.
        if !text.contains("\r\n") && fs::read_to_string(&path)?.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        replace_file(&path, &text)?;
    }
    Ok(())
}

fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let _presence = crate::process::Presence::new()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(fs::metadata(path)?.permissions())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
