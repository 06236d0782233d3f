//! How far rendering goes for each owner. Downloading costs more than all the rest of a check, so a
//! comparison first skips it everywhere, and then opens the owners that differ.

use foldhash::HashMap;

use super::{Context, OwnerKey};
use crate::fetch::Fetcher;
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
        match (self.fetcher, self.reach) {
            (None, _) => Err(Reason::NotFetched),
            (_, Reach::Skipping) => Err(Reason::Skipped),
            (Some(fetcher), Reach::Prefetching) => {
                _ = get(&fetcher.in_background());
                Err(Reason::Skipped)
            }
            (_, Reach::Offline(reason)) => Err(reason.clone()),
            (Some(fetcher), Reach::Full) => get(fetcher).map_err(Reason::DownloadFailed),
        }
    }
}

impl Context<'_> {
    pub(super) fn access(&self) -> Access<'_> {
        Access { reach: self.reach, fetcher: self.scene.renderer.fetcher.as_deref() }
    }
}
