//! The objects that the controllers would apply.

use rayon::prelude::*;

use super::prelude::*;
use super::unrendered::{UnrenderedLines, outcome_name};
use crate::manifest::to_yaml;

/// Fewer are not worth handing to another thread.
const OBJECTS_PER_JOB: usize = 32;
const SEPARATOR: &str = "---\n";

/// Some of a fleet's owners, to be printed.
pub struct Objects<'a> {
    pub owners: &'a [&'a Owner],
    pub mask: Mask,
    pub shows_secrets: bool,
}

#[derive(Serialize)]
struct Document {
    version: u32,
    owners: Vec<OwnerEntry>,
}

#[derive(Serialize)]
struct OwnerEntry {
    cluster: crate::render::ClusterName,
    owner: String,
    outcome: &'static str,
    objects: Vec<Node>,
}

impl Objects<'_> {
    /// One stream, with a comment before each owner's objects.
    pub fn yaml(&self) -> String {
        // Generated owners often share one rendering.
        let distinct: HashMap<_, _> = self.owners.iter().map(|it| (Arc::as_ptr(&it.rendering).addr(), *it)).collect();
        let document = |mut text: String, node| {
            text.push_str(SEPARATOR);
            to_yaml(&node, &mut text);
            text
        };
        let streams: HashMap<_, Vec<_>> = (Vec::from_iter(distinct).into_par_iter())
            .map(|(address, owner)| (address, self.nodes(owner).fold(String::new, document).collect()))
            .collect();
        let heading = |owner: &&Owner| {
            let (cluster, id) = (self.mask.cluster(&owner.cluster), self.mask.id(&owner.key.id));
            format!("{SEPARATOR}{}\n", printable(&format!("# cluster: {cluster}, owner: {id}")))
        };
        let headings: Vec<_> = self.owners.iter().map(heading).collect();
        let mut parts = Vec::new();
        for (owner, heading) in self.owners.iter().zip(&headings) {
            let mut stream = streams[&Arc::as_ptr(&owner.rendering).addr()].iter().map(String::as_str);
            if let Some(first) = stream.find_map(|text| text.strip_prefix(SEPARATOR)) {
                parts.extend([heading, first].into_iter().chain(stream));
            }
        }
        parts.concat()
    }

    pub fn json(&self) -> String {
        let owners = self.owners.par_iter().map(|owner| OwnerEntry {
            cluster: self.mask.cluster(&owner.cluster),
            owner: self.mask.id(&owner.key.id).to_string(),
            outcome: outcome_name(owner),
            objects: self.nodes(owner).collect(),
        });
        to_json(&Document { version: VERSION, owners: owners.collect() })
    }

    /// A line for all that is missing from the output.
    pub fn omissions(&self) -> Vec<String> {
        let unrendered = UnrenderedLines::new(self.owners.iter().copied(), &self.mask);
        let lines = |owner: &&Owner| {
            let name = format!("{} in {}", self.mask.id(&owner.key.id), self.mask.cluster(&owner.cluster));
            unrendered.of(owner).0.into_iter().map(move |gap| format!("{name}: {gap}"))
        };
        self.owners.iter().flat_map(lines).chain(unrendered.sums()).collect()
    }

    fn nodes<'a>(&'a self, owner: &'a Owner) -> impl IndexedParallelIterator<Item = Node> {
        let mask = self.mask.within(&owner.rendering);
        let nodes =
            owner.rendering.objects.par_iter().with_min_len(OBJECTS_PER_JOB).map(|applied| &applied.object.node);
        nodes.map(move |node| if self.shows_secrets { node.clone() } else { mask.apply(node) })
    }
}
