//! How far rendering goes for each owner. Downloading costs more than all the rest of a check, so a
//! comparison first skips it everywhere, and then opens the owners that differ.

use foldhash::HashMap;

use super::{Context, OwnerKey};
use crate::fetch::{ErrorKind, Fetcher, Mode};
use crate::kustomize::Reason;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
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

impl Reach {
    pub fn skips(&self) -> bool {
        matches!(self, Self::Skipping | Self::Prefetching)
    }
}

/// The owners that are not [`Reach::Skipping`].
#[derive(Clone, Default)]
pub struct Opened(pub HashMap<OwnerKey, Reach>);

impl Opened {
    pub fn reach(&self, owner: &OwnerKey) -> &Reach {
        self.0.get(owner).unwrap_or(&Reach::Skipping)
    }
}

/// One owner's way to what is not in the repository.
#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    pub reach: &'a Reach,
    pub fetcher: Option<&'a Fetcher>,
}

impl Access<'_> {
    /// An `Err` is the reason why it stays unseen.
    pub fn download<T>(self, get: impl FnOnce(&Fetcher) -> Result<T, crate::fetch::Error>) -> Result<T, Reason> {
        let fetcher = self.fetcher.ok_or(Reason::NotFetched)?;
        let mode = match self.reach {
            Reach::Offline(reason) => return Err(reason.clone()),
            Reach::Skipping => Mode::Defer,
            Reach::Prefetching => Mode::Prefetch,
            Reach::Full => Mode::Wait,
            Reach::AnyVersion => Mode::AnyVersion,
        };
        get(&fetcher.in_mode(mode)).map_err(|error| match error.kind {
            ErrorKind::Offline => Reason::NotFetched,
            ErrorKind::Deferred => Reason::Skipped,
            _ => Reason::DownloadFailed(error),
        })
    }
}

impl Context<'_> {
    pub(super) fn access(&self) -> Access<'_> {
        Access { reach: self.reach, fetcher: self.scene.renderer.fetcher.as_deref() }
    }
}
