//! Puts an edited revision on disk.

use std::io::Write;
use std::path::Path;
use std::{fs, io};

use crate::snapshot::{Revision, changed_paths};

/// Writes the files in which `edited` differs from `original`, which is the work tree at `root`.
pub fn save(root: &Path, original: &Revision, edited: &Revision) -> io::Result<()> {
    let root = root.canonicalize()?;
    let mut texts = Vec::new();
    for file in changed_paths(&*original.files, &*edited.files) {
        let outside = || io::Error::other(format!("{file} is not in this work tree"));
        let path = root.join(&file).canonicalize().ok().filter(|path| path.starts_with(&root)).ok_or_else(outside)?;
        let read = |it: &Revision| it.files.read(&file).map(|it| String::from_utf8_lossy(&it).into_owned());
        let (old, new) = (read(original).map_err(io::Error::other)?, read(edited).map_err(io::Error::other)?);
        let on_disk = fs::read_to_string(&path)?;
        // Under `skip-worktree` or a filter, the revision has Git's copy, and writing would lose the user's.
        if on_disk.replace("\r\n", "\n") != old.replace("\r\n", "\n") {
            return Err(io::Error::other(format!("{file} has content on disk that Git does not see")));
        }
        // A revision has Git's line endings, which may not be those of the checkout.
        let needs_crlf = !new.contains("\r\n") && on_disk.contains("\r\n");
        texts.push((path, if needs_crlf { new.replace('\n', "\r\n") } else { new }));
    }
    texts.iter().try_for_each(|(path, text)| replace_file(path, text))
}

fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let _guard = crate::process::CleanupGuard::new()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(fs::metadata(path)?.permissions())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
