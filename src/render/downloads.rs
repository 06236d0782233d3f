//! How downloads bear on owners: starting them ahead of need, artifacts, and versions that do not exist.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Context, Fleet, Opened, PartialRollout, Reach, RenderOptions, Rendering, is_symbolic};
use crate::fetch::{Artifact, ErrorKind, Fetcher};
use crate::kustomize::{Reason, Unseen};
use crate::manifest::Fault;
use crate::snapshot::Snapshot;

impl RenderOptions<'_> {
    /// Starts the downloads that `fleet` skipped and these options call for, so that they run side by side.
    pub fn prefetch(self, fleet: &Fleet) {
        if !self.renderer.fetches() {
            return;
        }
        let owners = Vec::from_iter(fleet.owners().iter().filter(|owner| {
            owner.rendering.unseen.iter().any(Unseen::is_skipped)
                && self.opened.is_none_or(|opened| *opened.reach(&owner.key) == Reach::Full)
        }));
        let opened = Opened(owners.iter().map(|owner| (owner.key.clone(), Reach::Prefetching)).collect());
        let options = RenderOptions { opened: Some(&opened), ..self };
        owners.par_iter().for_each(|owner| _ = options.replay(owner, fleet, &PartialRollout::default()));
    }
}

impl Context<'_> {
    /// Whether `--source` says that the address is another repository.
    pub(super) fn is_local_source(&self, address: &str) -> bool {
        self.access().fetcher.is_some_and(|fetcher| fetcher.has_local(address))
    }

    /// The files of an OCI artifact, if `reason` is that no directory here is known to fill it.
    pub(super) fn download_artifact(&self, artifact: Artifact, reason: Reason) -> Result<Snapshot, Reason> {
        let is_wanted = matches!(reason, Reason::UnknownSource(_)) && artifact.repository.starts_with("oci://");
        let can_read = |fetcher: &Fetcher| fetcher.is_online() || fetcher.has_local(artifact.repository);
        if !is_wanted || !self.access().fetcher.is_some_and(can_read) {
            Err(reason)
        } else if is_symbolic(artifact.repository) || is_symbolic(artifact.version) {
            Err(Reason::ClusterVariable)
        } else {
            self.access().download(|fetcher| fetcher.artifact(artifact))
        }
    }
}

/// A version that does not exist stalls the controller, so a change that brings one in breaks the owner. If the
/// owner's downloads already failed `before`, the server may only be hiding them.
pub(super) fn fail_if_missing(rendering: &mut Arc<Rendering>, before: Option<&Rendering>) {
    if before.is_some_and(|before| before.unseen.iter().any(|unseen| unseen.reason.download_error().is_some())) {
        return;
    }
    let fault = rendering.unseen.iter().find_map(|unseen| {
        let error = unseen.reason.download_error().filter(|error| error.kind == ErrorKind::Missing)?;
        (!is_symbolic(&unseen.version)).then(|| Fault::new(unseen.span, error.cause.clone()))
    });
    if let Some(fault) = fault {
        *rendering = Arc::new(Rendering { secrets: rendering.secrets.clone(), ..Rendering::failed(fault) });
    }
}
