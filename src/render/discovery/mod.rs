//! Finds the roots: the owners that no other owner renders.
//!
//! [`search`] is a function of one revision. [`matching`] then tells which of head's roots are base's.

mod clusters;
mod configured;
mod generators;
mod matching;
mod root;
mod search;
#[cfg(test)]
mod tests;
mod tops;
mod tree;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use root::{Evidence, Root};
use search::Search;

use super::scan::Scan;
use super::{Fleet, RenderOptions};

pub(super) fn discover(options: RenderOptions) -> Fleet {
    let (renderer, files) = (options.renderer, &*options.revision.files);
    let is_warm = renderer.scanner.has_scanned();
    let scan = renderer.scan(files);
    if is_warm {
        return fleet(options, &scan);
    }
    // The top of a fleet is one owner at a time, which would leave the other threads idle.
    let is_done = AtomicBool::new(false);
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| scan.read_ahead(files, renderer, &is_done));
        let fleet = fleet(options, &scan);
        is_done.store(true, Ordering::Relaxed);
        fleet
    })
}

fn fleet(options: RenderOptions, scan: &Scan) -> Fleet {
    let _side = tracing::debug_span!("roots", of = %options.revision.label).entered();
    let find = || Search::new(RenderOptions { live: None, ..options }, scan, Vec::new()).find();
    let Some(live) = options.live else { return find() };
    // The cluster starts from the roots that it has.
    let mut search = Search::new(options, scan, live.roots.clone());
    let roots = match options.layout.roots.is_empty() {
        true => matching::guessed(live, &search.fleet, scan, find),
        false => matching::configured(live, configured::roots(&search)),
    };
    let is_same = |(new, old): (&Root, &Root)| new.spec.as_ref().map(Arc::as_ptr) == old.spec.as_ref().map(Arc::as_ptr);
    if roots.len() > live.roots.len() || !roots.iter().zip(&live.roots).all(is_same) {
        search.set_roots(roots);
        search.promote_rings(live.roots.len());
    }
    search.fleet
}
