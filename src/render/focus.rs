//! What `--cluster` lets a run leave out.

use std::sync::{Arc, LazyLock};

use foldhash::HashSet;

use super::{Evidence, Outcome, Rendering, Root};

/// The same at every revision of a run, so that both sides leave out the same owners.
pub struct Focus {
    pub clusters: Vec<glob::Pattern>,
    /// No other root can apply to those clusters.
    pub skips_other_roots: bool,
    /// The directories that may give owners, or what owners read about other clusters.
    pub hub_directories: HashSet<String>,
}

impl Focus {
    pub fn includes(&self, cluster: &str) -> bool {
        self.clusters.iter().any(|pattern| pattern.matches(cluster))
    }

    /// The fallback's builds have roots too, which belong to no cluster.
    pub fn leaves_out(&self, root: &Root) -> bool {
        self.skips_other_roots && root.evidence <= Evidence::Bootstrap && !self.includes(&root.cluster)
    }

    /// The rendering of every owner that is left out.
    pub fn left_out() -> &'static Arc<Rendering> {
        static LEFT_OUT: LazyLock<Arc<Rendering>> =
            LazyLock::new(|| Arc::new(Rendering { outcome: Outcome::Opaque, ..Rendering::default() }));
        &LEFT_OUT
    }
}
