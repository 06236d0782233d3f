//! Works out, from the text of the files, which owners cannot apply to the clusters of `--cluster`.

use glob::Pattern;

use super::search::Search;
use super::{Discovery, configured};
use crate::render::{ClusterName, Focus, Layout};
use crate::snapshot::{Revision, path};

pub fn of(discovery: &Discovery, clusters: &[Pattern], sides: &[(&Revision, &Layout)]) -> Focus {
    let renderer = &discovery.renderer;
    let mut focus = Focus { clusters: clusters.to_vec(), skips_other_roots: true, hub_directories: Default::default() };
    for (revision, layout) in sides {
        let scan = discovery.scan(&*revision.files);
        let search = Search::new(renderer.options(revision, layout), &scan, Vec::new());
        focus.skips_other_roots &= are_independent_roots(clusters, &search);
        let owners = scan.found.candidates.iter().map(|it| it.file()).chain(scan.templates.iter().map(|it| &*it.file));
        let remote = scan.kustomizations.iter().filter(|it| it.has_remote_base && renderer.fetches());
        let others = scan.hub_files.iter().chain(scan.programs.iter().map(|it| &it.file)).map(String::as_str);
        let mut pending: Vec<_> = owners.chain(others).chain(remote.map(|it| it.directory.as_str())).collect();
        while let Some(path) = pending.pop() {
            if focus.hub_directories.insert(path.into()) {
                pending.extend(search.graph().includers(path).into_iter().chain([path::parent(path)]));
            }
        }
    }
    focus
}

/// Whether the patterns name only roots that need no guess, and no other root can apply to their clusters.
fn are_independent_roots(clusters: &[Pattern], search: &Search) -> bool {
    let is_configured = !search.options.layout.roots.is_empty();
    let roots = if is_configured { configured::roots(search) } else { search.bootstraps() };
    let may_have_hubs = !search.scan.hub_files.is_empty() || search.options.renderer.fetches();
    let is_in_a_root = |directory: &str| roots.iter().any(|root| path::strip(directory, &root.cluster).is_some());
    let is_independent = |pattern: &Pattern| {
        let (named, others): (Vec<_>, Vec<_>) = roots.iter().map(|it| &it.cluster).partition(|it| pattern.matches(it));
        // A hub calls a cluster `ROOT/...`, or by a name with no slash.
        let start = pattern.as_str().split(['*', '?', '[']).next().unwrap_or_default();
        let may_be_below = |root: &&ClusterName| {
            (root.starts_with(start) && start != pattern.as_str()) || path::strip(start, root).is_some()
        };
        let may_be_remote = may_have_hubs && (!start.contains('/') || others.iter().any(may_be_below));
        let may_be_guessed = || search.files().directories().iter().any(|it| pattern.matches(it) && !is_in_a_root(it));
        !named.is_empty() && !may_be_remote && (is_configured || !may_be_guessed())
    };
    roots.len() > 1 && search.options.renderer.fleet_repository.is_none() && clusters.iter().all(is_independent)
}
