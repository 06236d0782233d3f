//! The addresses that a revision names as sources. `--fetch` contacts their hosts and no others, and uses
//! credentials for those addresses alone.

use super::Discovery;
use crate::controllers::CONTROLLERS;
use crate::fetch::Trust;
use crate::kustomize::{FILE_NAMES, is_remote};
use crate::manifest::Node;
use crate::render::Layout;
use crate::snapshot::{EntryKind, Revision, path};

/// Lets downloads go to the hosts that `revision` names and to those in `configured`, in place of any before.
pub fn trust_hosts(discovery: &Discovery, revision: &Revision, layout: &Layout, configured: &[String]) {
    let renderer = &discovery.renderer;
    let Some(fetcher) = renderer.fetcher.as_ref().filter(|fetcher| fetcher.is_online()) else { return };
    let mut trust = Trust::default();
    configured.iter().for_each(|entry| trust.add_host(entry));
    for files in renderer.fleet_repository.iter().map(|fleet| &*fleet.files).chain([&*revision.files]) {
        files.walk("", &mut |found, entry| {
            let name = path::file_name(found);
            if entry.kind == EntryKind::File && (path::is_yaml(name) || FILE_NAMES.contains(&name)) {
                let documents = renderer.parser.documents(files, found).unwrap_or_default();
                documents.iter().for_each(|document| note(document, name, &mut trust));
            }
            true
        });
    }
    // Variables, patches and templates may be what completes an address.
    let fleet = discovery.without_downloads(revision, layout);
    fleet.objects().for_each(|(_, applied)| note(&applied.object.node, "", &mut trust));
    if fetcher.trust(trust) {
        renderer.clear_caches();
    }
}

fn note(document: &Node, file_name: &str, trust: &mut Trust) {
    let listed = |list, key| Vec::from_iter(document.items_at(list).iter().map(|item| item.text_at(key)));
    let addresses = if FILE_NAMES.contains(&file_name) {
        let entries = ["resources", "components", "bases"].into_iter().flat_map(|key| document.items_at(key));
        entries.map(Node::text).filter(|entry| is_remote(entry)).for_each(|entry| trust.add_resource(entry));
        listed("helmCharts", "repo")
    } else if matches!(file_name, "Chart.yaml" | "requirements.yaml") {
        listed("dependencies", "repository")
    } else {
        CONTROLLERS.iter().flat_map(|controller| controller.addresses(document)).collect()
    };
    addresses.into_iter().for_each(|address| trust.add(address));
}
