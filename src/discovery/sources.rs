//! Decides which sources are this repository, and which of its directories each is built from.

use std::collections::{BTreeMap, BTreeSet};

use ecow::EcoString;
use foldhash::HashSet;
use tracing::debug;

use crate::controllers;
use crate::kustomize::Reason;
use crate::render::{Fleet, NamedSource, RenderOptions, ScanResult, Sources, has_variable, normal_url};
use crate::snapshot::{Files, path};

/// One source as the search for roots saw it.
#[derive(Default)]
struct Usage<'a> {
    urls: BTreeSet<&'a str>,
    paths: BTreeSet<&'a str>,
    is_artifact: bool,
}

impl Usage<'_> {
    fn has_git_url(&self) -> bool {
        !self.is_artifact && !self.urls.is_empty() && !self.urls.iter().any(|url| has_variable(url))
    }

    fn paths_under(&self, home: &str, files: &dyn Files) -> usize {
        self.paths.iter().filter(|path| files.entry(&path::child(home, path)).is_some()).count()
    }
}

/// What base decided stands, so that a wrong path cannot turn a source into another repository.
pub fn guess(found: &ScanResult, options: RenderOptions) -> Sources {
    let mut sources = options.live.map(|live| Sources::clone(&live.sources)).unwrap_or_default();
    let remotes = options.renderer.remotes.iter().map(|url| (url, ""));
    let configured = options.layout.sources.iter().map(|(name, directory)| (name, directory.as_str()));
    sources.by_url.extend(remotes.map(|(url, directory)| (normal_url(url), directory.into())));
    decide(&mut sources, found, options);
    for (name, directory) in configured {
        // The scan leaves the namespace out of `Kind/namespace/name`.
        let name = if name.contains(':') {
            name
        } else {
            &path::child(path::parent(path::parent(name)), path::file_name(name))
        };
        let named = NamedSource { directory: directory.into(), has_url: true, has_variable_url: false };
        sources.by_name.entry(name.into()).or_insert(named).directory = directory.into();
    }
    sources
}

/// The `known` sources and any more that the paths of the fleet's owners, as they are built, show to be ours.
pub fn with_built_paths(known: &Sources, fleet: &Fleet, found: &ScanResult, options: RenderOptions) -> Option<Sources> {
    let unread =
        fleet.owners().iter().flat_map(|owner| owner.rendering.unseen.iter().map(move |it| (owner, &it.reason)));
    let unread =
        unread.filter(|(_, reason)| matches!(reason, Reason::UnknownSource(_) | Reason::NotFetched | Reason::Skipped));
    let mut built = ScanResult { sources: found.sources.clone(), ..ScanResult::default() };
    built.candidates.extend(
        unread.filter(|(owner, _)| owner.path.is_none()).flat_map(|(it, _)| controllers::scan(&it.manifest).candidates),
    );
    let written: HashSet<_> = found.candidates.iter().flat_map(|it| &it.paths).collect();
    let is_new = |it: &(EcoString, String)| !known.by_name.contains_key(&it.0) && !written.contains(it);
    built.candidates.iter().flat_map(|it| &it.paths).find(|it| is_new(it))?;
    let documents: HashSet<_> = built.candidates.iter().map(|it| it.manifest.provenance.document).collect();
    built
        .candidates
        .extend(found.candidates.iter().filter(|it| !documents.contains(&it.manifest.provenance.document)).cloned());
    let mut sources = known.clone();
    decide(&mut sources, &built, options);
    (sources.by_name.len() > known.by_name.len()).then_some(sources)
}

/// A source is this repository if its URL says so, or if it has no Git URL and its paths exist under one directory.
fn decide(sources: &mut Sources, found: &ScanResult, options: RenderOptions) {
    let (files, usages) = (&*options.revision.files, usages(found));
    let earlier = options.live.map(|live| &live.sources.by_name);
    let urls = || usages.values().flat_map(|usage| &usage.urls);
    // Once base has told which sources are ours, only a move to another host or owner keeps a new URL so.
    let is_relocated = urls().any(|url| sources.by_url.keys().any(|it| path::file_name(it) == repository_name(url)));
    let had_urls = earlier.is_some_and(|earlier| earlier.values().any(|named| named.has_url));
    let is_recognised = urls().any(|url| sources.by_url.contains_key(&normal_url(url))) || (had_urls && !is_relocated);
    // In a fork or a mirror no URL is a remote's. The source with the most paths here is then this repository.
    let main = usages.values().filter(|it| it.paths_under("", files) > 0).max_by_key(|it| it.paths_under("", files));
    let main_names: Vec<_> = main.iter().flat_map(|usage| &usage.urls).map(|url| repository_name(url)).collect();
    let named_by_git: HashSet<_> =
        usages.values().filter(|it| !it.is_artifact).flat_map(|it| &it.paths).copied().collect();

    let mut directories = None;
    for (name, usage) in &usages {
        let is_main = main.is_some_and(|main| std::ptr::eq(main, usage));
        let is_at_the_top = is_main || usage.paths_under("", files) * 2 > usage.paths.len();
        let known = usage.urls.iter().find_map(|url| sources.by_url.get(&normal_url(url))).cloned();
        let directory = if known.is_some() || (sources.by_name.contains_key(*name) && usage.urls.is_empty()) {
            known
        } else if usage.has_git_url() {
            let is_alike =
                main_names.is_empty() || usage.urls.iter().any(|url| main_names.contains(&repository_name(url)));
            (!is_recognised && is_at_the_top && is_alike).then(String::new)
        } else if usage.urls.is_empty() && earlier.is_some_and(|earlier| !earlier.is_empty()) {
            // A name that no document defines and base never used is as likely a slip as a new source.
            None
        } else {
            let home = || only_root_directory(usage, files, directories.get_or_insert_with(|| files.directories()));
            // Another publisher's artifact may well have a path that is also one of the fleet's own directories.
            let is_taken = |home: &String| {
                let is_built =
                    |path: &&str| path::upwards(&path::child(home, path)).any(|it| named_by_git.contains(it));
                is_recognised && !usage.urls.is_empty() && usage.is_artifact && usage.paths.iter().all(is_built)
            };
            is_at_the_top.then(String::new).or_else(home).filter(|home| !is_taken(home))
        };
        let Some(directory) = directory else {
            sources.other_repositories.extend(usage.has_git_url().then(|| (*name).into()));
            continue;
        };
        if !is_recognised || usage.is_artifact {
            usage.urls.iter().for_each(|url| _ = sources.by_url.entry(normal_url(url)).or_insert(directory.clone()));
        }
        let has_variable_url = usage.urls.iter().any(|url| has_variable(url));
        let has_url = !usage.urls.is_empty() && !has_variable_url;
        sources.by_name.entry((*name).into()).or_insert_with(|| {
            debug!(source = normal_name(name), directory = path::display(&directory), "it is this repository");
            NamedSource { directory, has_url, has_variable_url }
        });
    }
}

fn usages(found: &ScanResult) -> BTreeMap<&str, Usage<'_>> {
    let mut usages: BTreeMap<&str, Usage> = BTreeMap::new();
    for (source, path) in found.candidates.iter().flat_map(|candidate| &candidate.paths).chain(&found.paths) {
        let usage = usages.entry(source).or_default();
        // An empty path exists in every repository, and one with a variable in none.
        if !path.is_empty() && !path.contains(['$', '{']) {
            usage.paths.insert(path);
        }
        if source.contains([':', '@']) {
            usage.urls.insert(source);
            usage.is_artifact = source.starts_with("oci://");
        }
    }
    for source in &found.sources {
        let usage = usages.entry(&source.name).or_default();
        usage.urls.extend(Some(source.url.as_str()).filter(|url| !url.is_empty()));
        usage.is_artifact = !source.is_git;
    }
    usages
}

/// The one directory under which most of the paths exist.
fn only_root_directory(usage: &Usage, files: &dyn Files, directories: &[String]) -> Option<String> {
    // Any of them may be one of the few that do not.
    let homes = usage.paths.iter().take(3).flat_map(|path| {
        directories.iter().filter_map(move |directory| directory.strip_suffix(path)?.strip_suffix('/'))
    });
    let homes = BTreeSet::from_iter(homes.filter(|home| !super::directory_names::is_inactive(files, home)));
    let mut homes: Vec<_> = homes.into_iter().map(|home| (usage.paths_under(home, files), home)).collect();
    homes.sort_unstable();
    let (count, home) = homes.pop()?;
    (count * 2 > usage.paths.len() && homes.last().is_none_or(|next| next.0 < count)).then(|| home.into())
}

/// A source's name with no password in it.
fn normal_name(name: &str) -> String {
    if name.contains([':', '@']) { normal_url(name) } else { name.into() }
}

fn repository_name(url: &str) -> String {
    path::file_name(&normal_url(url)).to_owned()
}
