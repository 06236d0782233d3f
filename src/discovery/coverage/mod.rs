//! The status of each manifest file: whether an owner was seen to read it, and if not, whether one may.
//!
//! It looks only at what the fleet has read, so it holds however the roots were found.

mod covered;
mod manifest_file;
mod unseen_paths;

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashSet;

pub(super) use covered::CoveredPaths;
pub use covered::not_read;
pub use manifest_file::{chart_of, has_a_manifests_name, values_variants};
use unseen_paths::UnseenPaths;

use super::directory_names::{is_inactive, is_retired};
use super::includes::IncludeGraph;
use super::scan::Scan;
use crate::jsonnet;
use crate::kustomize::FILE_NAMES;
use crate::manifest::Object;
use crate::render::{BuildTarget, Fleet, Owner, Renderer};
use crate::snapshot::{EntryKind, Files, path};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// An owner that was rendered reads it.
    Applied,
    /// No owner reads it, and there is evidence that none does.
    Parked,
    /// It lies in the path of an owner that could not be rendered.
    Unseen,
    /// Any other. It may be applied from another repository, by hand, or by an owner that we misread.
    Unowned,
}

/// What the caller knows beyond the fleet.
#[derive(Clone, Copy)]
pub struct CoverageHints<'a> {
    /// Whether the config says that nothing applies a file.
    pub is_unmanaged: &'a (dyn Fn(&str) -> bool + Sync),
    /// Whether what an owner holds is known although it does not build now.
    pub is_known: &'a (dyn Fn(&Owner) -> bool + Sync),
}

pub struct Coverage<'a> {
    renderer: &'a Renderer,
    fleet: &'a Fleet,
    hints: CoverageHints<'a>,
    scan: &'a Scan,
    pub graph: IncludeGraph<'a>,
    applied: CoveredPaths,
    /// What owners read that were not rendered in full.
    partly_rendered: Vec<(CoveredPaths, &'a Arc<Owner>)>,
    unseen_paths: UnseenPaths<'a>,
    unreached: OnceCell<UnreachedOwners>,
}

pub fn has_manifests(fleet: &Fleet, renderer: &Renderer) -> bool {
    let (files, mut is_found) = (&*fleet.revision.files, false);
    files.walk("", &mut |file, _| {
        is_found = is_found || manifest_file::is_manifest_file(files, file, &renderer.parser);
        !is_found
    });
    is_found
}

/// The paths of the owners that are in no root's tree.
#[derive(Default)]
struct UnreachedOwners {
    /// Of those that nothing shows to be dead.
    live_paths: HashSet<String>,
    /// Of those that a live owner's directory has and does not list.
    unlisted_paths: HashSet<String>,
}

impl<'a> Coverage<'a> {
    /// `scan` is that of the fleet's revision.
    pub fn new(renderer: &'a Renderer, fleet: &'a Fleet, scan: &'a Scan, hints: CoverageHints<'a>) -> Self {
        let (rendered, partial): (Vec<_>, Vec<_>) =
            fleet.owners().iter().partition(|owner| owner.is_fully_rendered() || (hints.is_known)(owner));
        let partial = partial.into_iter().filter(|owner| owner.input_files().next().is_some());
        Self {
            renderer,
            fleet,
            hints,
            scan,
            graph: IncludeGraph::new(scan, &*fleet.revision.files),
            applied: CoveredPaths::of(rendered.into_iter().map(|owner| &**owner)),
            partly_rendered: partial.map(|owner| (CoveredPaths::of([&**owner]), owner)).collect(),
            unseen_paths: UnseenPaths::of(fleet, hints.is_known),
            unreached: OnceCell::new(),
        }
    }

    pub fn files(&self) -> &'a dyn Files {
        &*self.fleet.revision.files
    }

    /// `None` unless it is a manifest file.
    pub fn status(&self, file: &str) -> Option<Status> {
        let is_patch = || path::is_yaml(file) && self.graph.is_patch(file) && self.files().is_file(file);
        (is_patch() || manifest_file::is_manifest_file(self.files(), file, &self.renderer.parser))
            .then(|| self.judge(file))
    }

    /// Every manifest file, in the order of their paths.
    pub fn all(&self) -> Vec<(String, Status)> {
        let mut all = Vec::new();
        self.files().walk("", &mut |file, entry| {
            all.extend(
                (entry.kind == EntryKind::File).then(|| self.status(file)).flatten().map(|it| (file.into(), it)),
            );
            true
        });
        all
    }

    fn judge(&self, file: &str) -> Status {
        if self.applied.reads(file) {
            Status::Applied
        } else if (self.hints.is_unmanaged)(file) {
            Status::Parked
        } else if self.unseen_reader(file).is_some() {
            Status::Unseen
        } else if self.targets(file).is_empty() {
            Status::Parked
        } else {
            Status::Unowned
        }
    }

    /// The owner that could not be rendered, and in whose path `file` lies.
    pub fn unseen_reader(&self, file: &str) -> Option<&'a Arc<Owner>> {
        let includers = self.includers(file);
        let holds_it = |directory: &String| {
            let lists_others =
                self.graph.kustomization(directory).is_some() && includers.iter().any(|it| it != directory);
            includers.contains(&directory.as_str()) || (path::strip(file, directory).is_some() && !lists_others)
        };
        let by_path =
            self.unseen_paths.unseen.iter().find(|(directory, _)| holds_it(directory)).map(|(_, owner)| *owner);
        by_path
            .or_else(|| self.partly_rendered.iter().find(|(covered, _)| covered.reads(file)).map(|(_, owner)| *owner))
    }

    /// The directories whose kustomizations take `file` in, or that it is the kustomization of.
    fn includers<'f>(&'f self, file: &'f str) -> Vec<&'f str> {
        let own = FILE_NAMES.contains(&path::file_name(file)).then(|| path::parent(file));
        self.graph.includers(own.unwrap_or(file)).into_iter().chain(own).collect()
    }

    /// What may be applied and takes `file` in: top-level kustomizations, a chart, Jsonnet programs, or else the file.
    pub fn targets(&self, file: &str) -> Vec<BuildTarget> {
        let includers = self.includers(file);
        let mut targets: Vec<_> = if !includers.is_empty() {
            let tops = includers.iter().filter(|it| !self.graph.is_included(it));
            tops.map(|it| BuildTarget::Tree { path: (*it).into(), skipped: Vec::new() }).collect()
        } else if let Some(chart) = chart_of(self.files(), file) {
            let variants = values_variants(self.files(), chart, &self.renderer.parser);
            let all = [Vec::new()].into_iter().chain(variants.iter().map(|it| vec![it.clone()]));
            let affected = all.filter(|it| *it == [file] || !variants.iter().any(|it| it == file));
            affected.map(|value_files| BuildTarget::Chart { path: chart.into(), value_files, values: None }).collect()
        } else if jsonnet::is_source(file) {
            self.graph.top_programs(file).into_iter().map(|it| BuildTarget::Jsonnet(it.into())).collect()
        } else {
            vec![BuildTarget::File(file.into())]
        };
        let may_reach = |it: &&str| self.unseen_paths.may_reach(it) || self.unreached().live_paths.contains(*it);
        let is_reachable = self.unseen_reader(file).is_some()
            || path::upwards(path::parent(file)).chain(includers.iter().copied()).any(|it| may_reach(&it));
        let is_left_out = |target: &BuildTarget| {
            let mut above = path::upwards(target.directory());
            // Whatever applies a kustomization, it does not get a file that this leaves out.
            above.any(|it| {
                self.unreached().unlisted_paths.contains(it)
                    || (matches!(target, BuildTarget::File(_)) && self.graph.kustomization(it).is_some())
            })
        };
        targets.retain(|target| is_reachable || !(self.is_parked(target.directory()) || is_left_out(target)));
        targets
    }

    /// The target's objects as they are written, for when it does not build.
    pub fn documents(&self, target: &BuildTarget) -> Vec<Object> {
        let mut paths = vec![target.path().to_owned()];
        match self.graph.kustomization(target.path()) {
            Some(_) => paths.extend(self.graph.included(target.path()).into_iter().map(str::to_owned)),
            None => self.files().walk(target.path(), &mut |file, _| {
                paths.push(file.into());
                true
            }),
        }
        let files = paths.iter().filter(|it| self.files().is_file(it) && !jsonnet::is_source(it));
        files.flat_map(|file| manifest_file::documents(self.files(), file, &self.renderer.parser)).collect()
    }

    fn is_parked(&self, directory: &str) -> bool {
        self.applied.builds_above(self.files(), directory)
            || self.applied.reads_most_siblings(self.files(), directory)
            || is_retired(directory)
            || (is_inactive(self.files(), directory) && !self.applied.is_among_roots(self.files(), directory))
    }

    fn unreached(&self) -> &UnreachedOwners {
        self.unreached.get_or_init(|| {
            let mut unreached = UnreachedOwners::default();
            let is_unreached =
                |file| !self.applied.reads(file) && !self.graph.is_patch(file) && !(self.hints.is_unmanaged)(file);
            for candidate in self.scan.found.candidates.iter().filter(|it| is_unreached(it.file())) {
                let file = candidate.file();
                let mut tops: Vec<_> =
                    self.graph.includers(file).into_iter().filter(|it| self.graph.is_top(it)).collect();
                tops.extend((!self.graph.is_included(file)).then(|| path::parent(file)));
                let paths = self
                    .fleet
                    .sources
                    .directories_of(candidate)
                    .filter(|it| !it.is_empty() && !self.applied.reads_in(it));
                if tops.iter().any(|it| !self.is_parked(it) && !self.applied.is_among_bases(it)) {
                    unreached.live_paths.extend(paths);
                } else if self.unseen_reader(file).is_none()
                    && tops.iter().all(|it| self.applied.builds_above(self.files(), it))
                {
                    unreached.unlisted_paths.extend(paths);
                }
            }
            unreached
        })
    }
}
