//! Unpacks archives in memory, so that nothing in one can reach the disk.

use std::io::{self, Read};

use super::prelude::*;

/// The regular files of a tar archive, gzipped or not, of at most `limit` bytes.
pub fn unpack(bytes: &[u8], limit: u64) -> Result<MemoryFiles> {
    // Some servers declare a `.tgz` as `Content-Encoding: gzip`, and it then arrives decoded.
    let is_plain = bytes.get(257..262) == Some(b"ustar");
    let decoded: Box<dyn Read> = if is_plain { Box::new(bytes) } else { Box::new(flate2::read::GzDecoder::new(bytes)) };
    let mut archive = tar::Archive::new(decoded.take(limit));
    let files = regular_files(&mut archive);
    let mut rest = archive.into_inner();
    // Reading to the end checks the checksum.
    let files = files.and_then(|files| io::copy(&mut rest, &mut io::sink()).map(|_| files));
    if rest.limit() == 0 {
        return Err(error!(Unsupported, "the archive unpacks to more than the limit of {} MiB", limit >> 20));
    }
    let files = files.map_err(|_| error!(Missing, "the file is not a whole gzipped tar archive"))?;
    if files.len() > limits::ARCHIVE_ENTRIES {
        return Err(error!(Unsupported, "the archive has more than the limit of {} files", limits::ARCHIVE_ENTRIES));
    }
    Ok(MemoryFiles::new(files))
}

fn regular_files(archive: &mut tar::Archive<impl Read>) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for entry in archive.entries()? {
        let mut entry = entry?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let is_usable =
            name.split('/').count() <= limits::PATH_DEPTH && !crate::snapshot::path::clamp(&name).is_empty();
        if entry.header().entry_type().is_file() && is_usable {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            files.push((name, bytes));
        }
        if files.len() > limits::ARCHIVE_ENTRIES {
            break;
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::Files;

    fn packed(size: usize) -> Vec<u8> {
        let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
        let mut header = tar::Header::new_gnu();
        header.set_size(size as u64);
        builder.append_data(&mut header, "chart/file", &*vec![0; size]).unwrap();
        header.set_size(0);
        header.set_entry_type(tar::EntryType::Symlink);
        builder.append_link(&mut header, "chart/link", "file").unwrap();
        builder.into_inner().unwrap().finish().unwrap()
    }

    #[test]
    fn only_regular_files_are_unpacked() {
        let files = unpack(&packed(3), 1 << 20).unwrap();
        assert!(files.is_file("chart/file") && files.entry("chart/link").is_none());
    }

    #[test]
    fn an_archive_that_is_cut_short_or_too_large_is_refused() {
        let whole = packed(3);
        assert!(unpack(&whole[..whole.len() - 4], 1 << 20).is_err());
        assert!(unpack(&packed(2 << 20), 1 << 20).is_err_and(|error| error.cause.contains("limit of 1 MiB")));
    }
}
