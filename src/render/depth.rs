//! Which owners get their downloads. Downloading costs more than all the rest of a check, so a
//! comparison first skips it everywhere, and then downloads for the owners that differ.

use foldhash::HashMap;

use super::OwnerKey;
use crate::fetch::{ErrorKind, Fetcher, Mode};
use crate::kustomize::Reason;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RenderDepth {
    /// Downloads are left unseen; see [`Reason::Skipped`].
    Skipping,
    /// The same, but the downloads are started.
    Prefetching,
    /// Nothing is downloaded, for this reason.
    Offline(Reason),
    Full,
    /// The same, and a directory of `--source` stands for whichever version is asked for. That would hide an update.
    AnyVersion,
}

impl RenderDepth {
    pub fn skips(&self) -> bool {
        matches!(self, Self::Skipping | Self::Prefetching)
    }
}

/// The owners that are not [`RenderDepth::Skipping`].
#[derive(Clone, Default)]
pub struct RenderDepths(pub HashMap<OwnerKey, RenderDepth>);

impl RenderDepths {
    pub fn depth(&self, owner: &OwnerKey) -> &RenderDepth {
        self.0.get(owner).unwrap_or(&RenderDepth::Skipping)
    }
}

/// One owner's way to what is not in the repository.
#[derive(Clone, Copy)]
pub(super) struct Downloader<'a> {
    pub depth: &'a RenderDepth,
    pub fetcher: Option<&'a Fetcher>,
}

impl Downloader<'_> {
    /// An `Err` is the reason why it stays unseen.
    pub fn download<T>(self, get: impl FnOnce(&Fetcher) -> Result<T, crate::fetch::Error>) -> Result<T, Reason> {
        let fetcher = self.fetcher.ok_or(Reason::NotFetched)?;
        let mode = match self.depth {
            RenderDepth::Offline(reason) => return Err(reason.clone()),
            RenderDepth::Skipping => Mode::Defer,
            RenderDepth::Prefetching => Mode::Prefetch,
            RenderDepth::Full => Mode::Wait,
            RenderDepth::AnyVersion => Mode::AnyVersion,
        };
        get(&fetcher.in_mode(mode)).map_err(|error| match error.kind {
            ErrorKind::Offline => Reason::NotFetched,
            ErrorKind::Deferred => Reason::Skipped,
            _ => Reason::DownloadFailed(error),
        })
    }
}
