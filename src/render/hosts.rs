//! The addresses that a revision names as sources. `--fetch` contacts their hosts and no others.

use super::controller::CONTROLLERS;
use super::{Layout, Opened, RenderOptions, Renderer};
use crate::kustomize::{FILE_NAMES, is_remote};
use crate::manifest::Node;
use crate::snapshot::{EntryKind, Revision, path};

impl Renderer {
    /// Lets downloads go to the hosts that `revision` names and to those in `configured`, in place of any before.
    pub fn trust(&self, revision: &Revision, layout: &Layout, configured: &[String]) {
        let Some(fetcher) = &self.fetcher else { return };
        let files = &*revision.files;
        let mut addresses = configured.to_vec();
        files.walk("", &mut |found, entry| {
            let name = path::file_name(found);
            if entry.kind == EntryKind::File && (path::is_yaml(name) || FILE_NAMES.contains(&name)) {
                let documents = self.parser.documents(files, found).unwrap_or_default();
                documents.iter().for_each(|document| note(document, name, &mut addresses));
            }
            true
        });
        // Variables, patches and templates may be what completes an address.
        let opened = Opened::default();
        let fleet = RenderOptions { opened: Some(&opened), ..self.scene(revision, layout) }.discover();
        fleet.objects().for_each(|(_, applied)| note(&applied.object.node, "", &mut addresses));
        if fetcher.trust(addresses.iter().map(String::as_str)) {
            self.renderings.clear();
            self.kustomizes.lock().clear();
        }
    }
}

fn note(document: &Node, file_name: &str, addresses: &mut Vec<String>) {
    let listed = |list, key| document.items_at(list).iter().map(move |item| item.text_at(key));
    let mut found = Vec::new();
    if FILE_NAMES.contains(&file_name) {
        let entries = ["resources", "components", "bases"].into_iter().flat_map(|key| document.items_at(key));
        found.extend(entries.map(Node::text).filter(|entry| is_remote(entry)).chain(listed("helmCharts", "repo")));
    } else if matches!(file_name, "Chart.yaml" | "requirements.yaml") {
        found.extend(listed("dependencies", "repository"));
    } else {
        found.extend(CONTROLLERS.iter().flat_map(|controller| controller.addresses(document)));
    }
    addresses.extend(found.into_iter().map(String::from));
}
