//! Finds the roots, which are the owners that no other owner renders, and the files that no owner reads.
//!
//! [`search`] is a function of one revision. [`matching`] then tells which of head's roots are base's.

mod clusters;
mod configured;
pub mod coverage;
mod directory_names;
mod focus;
mod generators;
mod hosts;
mod includes;
mod matching;
mod root_tree;
mod scan;
mod search;
mod sources;
#[cfg(test)]
mod tests;
mod top_owners;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use glob::Pattern;
pub use hosts::trust_hosts;
use scan::{Scan, Scanner};
use search::Search;

use crate::controllers::{self, CONTROLLERS};
use crate::manifest::Object;
use crate::render::{
    BaseSection, Evidence, Fleet, Layout, RenderDepths, RenderOptions, Renderer, Root, RootSpec, ScanResult, Scopes,
};
use crate::snapshot::{Files, Repository, Revision};

pub struct Discovery {
    pub renderer: Renderer,
    scanner: Scanner,
    clusters: Vec<Pattern>,
}

impl Discovery {
    pub fn new(repository: Repository) -> Self {
        Self { renderer: Renderer::new(repository, CONTROLLERS), scanner: Scanner::default(), clusters: Vec::new() }
    }

    /// Call it before anything is scanned.
    pub fn limit_to(&mut self, clusters: &[Pattern]) {
        (self.clusters, self.scanner.finds_hubs) = (clusters.to_vec(), !clusters.is_empty());
    }

    /// Runs `work` without the owners that cannot apply to the clusters of [`Self::limit_to`]. If there is
    /// then a cluster that it does not find, or if `needs_all` says so, it runs again with them.
    pub fn focused<T>(
        &self,
        sides: &[(&Revision, &Layout)],
        work: impl Fn() -> T,
        fleets: impl Fn(&T) -> [&Fleet; 2],
        needs_all: impl Fn(&T) -> bool,
    ) -> T {
        if self.clusters.is_empty() {
            return work();
        }
        let focus = focus::of(self, &self.clusters, sides);
        *self.renderer.focus.write() = Some(focus);
        let result = work();
        *self.renderer.focus.write() = None;
        let names: Vec<_> = fleets(&result).into_iter().flat_map(Fleet::clusters).collect();
        let are_found = self.clusters.iter().all(|pattern| names.iter().any(|name| pattern.matches(name)));
        if are_found && !needs_all(&result) { result } else { work() }
    }

    pub fn scan(&self, files: &dyn Files) -> Scan {
        self.scanner.scan(files, &self.renderer.parser)
    }

    /// The fleet of one revision on its own.
    pub fn fleet(&self, revision: &Revision, layout: &Layout) -> Fleet {
        let options = self.renderer.options(revision, layout);
        if self.renderer.fetches() {
            options.prefetch(&self.without_downloads(revision, layout));
        }
        let mut fleet = self.discover(options);
        Scopes::defined_in([&fleet]).correct(&mut fleet);
        fleet
    }

    pub fn without_downloads(&self, revision: &Revision, layout: &Layout) -> Fleet {
        self.discover(RenderOptions {
            depths: Some(&RenderDepths::default()),
            ..self.renderer.options(revision, layout)
        })
    }

    /// Finds the roots, starting from those of the live fleet, and renders them.
    pub fn discover(&self, options: RenderOptions) -> Fleet {
        let _base = BaseSection::of(options);
        if let Some(elsewhere) = &self.renderer.fleet_repository {
            // With nothing to guess from, only a remote or the config makes a source this repository.
            let sources = Arc::new(sources::guess(&ScanResult::default(), options));
            return options.fleet(&sources, elsewhere.roots.clone(), None);
        }
        let (files, is_warm) = (&*options.revision.files, self.scanner.has_scanned());
        let scan = self.scan(files);
        if is_warm {
            return fleet(options, &scan);
        }
        // The top of a fleet is one owner at a time, which would leave the other threads idle.
        let is_done = AtomicBool::new(false);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| scan.read_ahead(files, &self.renderer.parser, &is_done));
            let fleet = fleet(options, &scan);
            is_done.store(true, Ordering::Relaxed);
            fleet
        })
    }
}

/// Unless `spec` says otherwise, the controller of `top` is taken to apply it.
fn implicit_root(name: &str, evidence: Evidence, spec: RootSpec, file: &str, top: Option<&Object>) -> Root {
    let controller = spec.controller.or_else(|| controllers::name_of(&top?.id()));
    Root::implicit(name, evidence, RootSpec { controller, ..spec }, file, top)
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
