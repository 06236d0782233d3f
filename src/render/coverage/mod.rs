//! The status of each manifest file: whether an owner was seen to read it, and if not, whether one may.
//!
//! It looks only at what the fleet has read, so it holds however the roots were found.

mod covered;
mod leads;
mod manifest_file;

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashSet;

pub(super) use covered::CoveredPaths;
use leads::Leads;
pub use manifest_file::{chart_of, has_a_manifests_name, values_variants};

use super::implicit::Entry;
use super::includes::IncludeGraph;
use super::scan::Scan;
use super::shelf::{is_retired, is_shelved};
use super::{Fleet, Owner, Renderer};
use crate::jsonnet;
use crate::kustomize::{FILE_NAMES, InputKind};
use crate::manifest::Object;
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
pub struct Knowledge<'a> {
    /// Whether the config says that nothing applies a file.
    pub is_unmanaged: &'a dyn Fn(&str) -> bool,
    /// Whether what an owner holds is known although it does not build now.
    pub is_known: &'a dyn Fn(&Owner) -> bool,
}

pub struct Coverage<'a> {
    renderer: &'a Renderer,
    fleet: &'a Fleet,
    knowledge: Knowledge<'a>,
    scan: &'a Scan,
    pub graph: IncludeGraph<'a>,
    applied: CoveredPaths,
    /// What owners read that were not rendered in full.
    glimpsed: Vec<(CoveredPaths, &'a Arc<Owner>)>,
    leads: Leads<'a>,
    strays: OnceCell<Strays>,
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
struct Strays {
    /// Of those that nothing shows to be dead.
    live_paths: HashSet<String>,
    /// Of those that a live owner's directory has and does not list.
    unlisted_paths: HashSet<String>,
}

impl Owner {
    /// Whether all that it reads here went into objects that are known. A skipped chart is the same on both sides.
    pub fn sees_its_files(&self) -> bool {
        let mut unseen = self.rendering.unseen_contents().filter(|it| !it.is_skipped());
        !self.rendering.outcome.is_broken()
            && !unseen
                .any(|it| !self.rendering.is_rendered() || matches!(it.kind, InputKind::Plugin | InputKind::Jsonnet))
    }
}

impl<'a> Coverage<'a> {
    /// `scan` is that of the fleet's revision.
    pub fn new(renderer: &'a Renderer, fleet: &'a Fleet, scan: &'a Scan, knowledge: Knowledge<'a>) -> Self {
        let (seeing, blind): (Vec<_>, Vec<_>) =
            fleet.owners().iter().partition(|owner| owner.sees_its_files() || (knowledge.is_known)(owner));
        let blind = blind.into_iter().filter(|owner| owner.input_files().next().is_some());
        Self {
            renderer,
            fleet,
            knowledge,
            scan,
            graph: IncludeGraph::new(scan, &*fleet.revision.files),
            applied: CoveredPaths::of(seeing.into_iter().map(|owner| &**owner)),
            glimpsed: blind.map(|owner| (CoveredPaths::of([&**owner]), owner)).collect(),
            leads: Leads::of(fleet, knowledge.is_known),
            strays: OnceCell::new(),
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
        } else if (self.knowledge.is_unmanaged)(file) {
            Status::Parked
        } else if self.unseen_reader(file).is_some() {
            Status::Unseen
        } else if self.entries(file).is_empty() {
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
        let by_path = self.leads.unseen.iter().find(|(directory, _)| holds_it(directory)).map(|(_, owner)| *owner);
        by_path.or_else(|| self.glimpsed.iter().find(|(covered, _)| covered.reads(file)).map(|(_, owner)| *owner))
    }

    /// The directories whose kustomizations take `file` in, or that it is the kustomization of.
    fn includers<'f>(&'f self, file: &'f str) -> Vec<&'f str> {
        let own = FILE_NAMES.contains(&path::file_name(file)).then(|| path::parent(file));
        self.graph.includers(own.unwrap_or(file)).into_iter().chain(own).collect()
    }

    /// What may be applied and takes `file` in: top-level kustomizations, a chart, Jsonnet programs, or else the file.
    pub fn entries(&self, file: &str) -> Vec<Entry> {
        let includers = self.includers(file);
        let mut entries: Vec<_> = if !includers.is_empty() {
            let tops = includers.iter().filter(|it| !self.graph.is_included(it));
            tops.map(|it| Entry::Tree { path: (*it).into(), skipped: Vec::new() }).collect()
        } else if let Some(chart) = chart_of(self.files(), file) {
            let variants = values_variants(self.files(), chart, &self.renderer.parser);
            let all = [Vec::new()].into_iter().chain(variants.iter().map(|it| vec![it.clone()]));
            let affected = all.filter(|it| *it == [file] || !variants.iter().any(|it| it == file));
            affected.map(|value_files| Entry::Chart { path: chart.into(), value_files, values: None }).collect()
        } else if jsonnet::is_source(file) {
            self.graph.top_programs(file).into_iter().map(|it| Entry::Jsonnet(it.into())).collect()
        } else {
            vec![Entry::File(file.into())]
        };
        let may_reach = |it: &&str| self.leads.may_reach(it) || self.strays().live_paths.contains(*it);
        let is_reachable = self.unseen_reader(file).is_some()
            || path::upwards(path::parent(file)).chain(includers.iter().copied()).any(|it| may_reach(&it));
        let is_left_out = |entry: &Entry| {
            let mut above = path::upwards(entry.directory());
            // Whatever applies a kustomization, it does not get a file that this leaves out.
            above.any(|it| {
                self.strays().unlisted_paths.contains(it)
                    || (matches!(entry, Entry::File(_)) && self.graph.kustomization(it).is_some())
            })
        };
        entries.retain(|entry| is_reachable || !(self.is_parked(entry.directory()) || is_left_out(entry)));
        entries
    }

    /// The entry's objects as they are written, for when it does not build.
    pub fn documents(&self, entry: &Entry) -> Vec<Object> {
        let mut paths = vec![entry.path().to_owned()];
        match self.graph.kustomization(entry.path()) {
            Some(_) => paths.extend(self.graph.included(entry.path()).into_iter().map(str::to_owned)),
            None => self.files().walk(entry.path(), &mut |file, _| {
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
            || (is_shelved(self.files(), directory) && !self.applied.is_among_roots(self.files(), directory))
    }

    fn strays(&self) -> &Strays {
        self.strays.get_or_init(|| {
            let mut strays = Strays::default();
            let is_stray =
                |file| !self.applied.reads(file) && !self.graph.is_patch(file) && !(self.knowledge.is_unmanaged)(file);
            for candidate in self.scan.found.candidates.iter().filter(|it| is_stray(it.file())) {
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
                    strays.live_paths.extend(paths);
                } else if self.unseen_reader(file).is_none()
                    && tops.iter().all(|it| self.applied.builds_above(self.files(), it))
                {
                    strays.unlisted_paths.extend(paths);
                }
            }
            strays
        })
    }
}
