//! Clusters, their owners, and how many objects each applies.

use super::coverage;
use super::flowchart::{Class, Flowchart};
use super::prelude::*;
use super::unrendered::{Unbuilt, UnrenderedLines, UnseenInput, outcome_name};
use crate::render::{Evidence, OwnerKey};

#[derive(Default)]
struct Cluster<'a> {
    owners: Vec<&'a Owner>,
    /// Those with no parent in this cluster.
    tops: Vec<&'a Owner>,
}

impl Cluster<'_> {
    fn objects(&self) -> usize {
        self.owners.iter().map(|owner| owner.rendering.objects.len()).sum()
    }
}

pub struct OwnerTree<'a> {
    fleet: &'a Fleet,
    clusters: BTreeMap<&'a ClusterName, Cluster<'a>>,
    children: HashMap<&'a OwnerKey, Vec<&'a Owner>>,
    /// Why each root is one.
    evidence: HashMap<(&'a ClusterName, OwnerKey), Evidence>,
    mask: Mask,
}

impl<'a> OwnerTree<'a> {
    /// Of `owners`, which are some or all of the fleet's.
    pub fn new(fleet: &'a Fleet, owners: &[&'a Owner]) -> Self {
        let destinations: HashMap<_, _> = owners.iter().map(|owner| (&owner.key, &owner.cluster)).collect();
        let evidence = fleet.roots.iter().rev().map(|root| ((&root.cluster, root.key()), root.evidence)).collect();
        let mut tree =
            Self { fleet, clusters: BTreeMap::new(), children: HashMap::default(), evidence, mask: Mask::new([fleet]) };
        for &owner in owners {
            let cluster = tree.clusters.entry(&owner.cluster).or_default();
            cluster.owners.push(owner);
            match owner.parent.as_ref().filter(|parent| destinations.get(parent) == Some(&&owner.cluster)) {
                Some(parent) => tree.children.entry(parent).or_default().push(owner),
                None => cluster.tops.push(owner),
            }
        }
        tree
    }

    fn children_of(&self, owner: &Owner) -> &[&'a Owner] {
        self.children.get(&owner.key).map_or(&[], Vec::as_slice)
    }

    pub fn human(&self, terminal: Terminal) -> String {
        let mut page = Page::new(terminal);
        let unrendered =
            UnrenderedLines::new(self.clusters.values().flat_map(|cluster| cluster.owners.iter().copied()), &self.mask);
        for (name, cluster) in &self.clusters {
            page.blank_line();
            let size = format!("  {}, {}", count(cluster.owners.len(), "owner"), count(cluster.objects(), "object"));
            page.line(&[(BOLD, &self.mask.cluster(name)), (DIM, &size)]);
            self.branches(&cluster.tops, "", &unrendered, &mut page);
        }
        unrendered.sums().take(1).for_each(|_| page.blank_line());
        unrendered.sums().for_each(|sum| page.line(&[(DIM, &sum)]));
        page.text
    }

    fn branches(&self, owners: &[&Owner], indent: &str, unrendered: &UnrenderedLines, page: &mut Page) {
        for (index, owner) in owners.iter().enumerate() {
            let (fork, stem) =
                if index + 1 == owners.len() { ("└── ", "    ") } else { ("├── ", "│   ") };
            let name = self.mask.id(&owner.key.id).to_string();
            let (lines, mentions) = unrendered.of(owner);
            let remarks = [self.remarks(owner), mentions].concat().join(", ");
            page.line(&[(DIM, indent), (DIM, fork), (PLAIN, &name), (PLAIN, "  "), (DIM, &remarks)]);
            let (indent, children) = (format!("{indent}{stem}"), self.children_of(owner));
            let rail = if children.is_empty() { "  " } else { "│ " };
            let style = if owner.rendering.outcome.is_broken() { RED } else { DIM };
            lines.iter().for_each(|line| page.line(&[(DIM, &indent), (DIM, rail), (style, line)]));
            self.branches(children, &indent, unrendered, page);
        }
    }

    fn remarks(&self, owner: &Owner) -> Vec<String> {
        let rendering = &owner.rendering;
        let mut remarks = vec![match (rendering.is_rendered(), self.directory(owner)) {
            (false, _) => outcome_name(owner).into(),
            (true, Some(directory)) => format!("{} from {directory}", count(rendering.objects.len(), "object")),
            (true, None) => count(rendering.objects.len(), "object"),
        }];
        remarks.extend(owner.is_implicit().then(|| "implicit".into()));
        remarks.extend(self.evidence(owner).map(|it| format!("a root because {}", coverage::reason(it))));
        remarks.extend(owner.is_pinned.then(|| "pinned".into()));
        remarks.extend((!owner.prune_policy.prunes).then(|| "no pruning".into()));
        remarks.extend(owner.order.waits.map(|until| format!("waits {until}")));
        remarks
    }

    fn evidence(&self, owner: &Owner) -> Option<Evidence> {
        self.evidence.get(&(&owner.root, owner.key.clone())).copied().filter(|_| owner.parent.is_none())
    }

    fn directory(&self, owner: &Owner) -> Option<String> {
        Some(self.mask.text(path::display(&owner.path.as_ref()?.directory)).into())
    }

    pub fn json(&self) -> String {
        let owner = |owner: &&Owner| {
            json!({
                "owner": self.mask.id(&owner.key.id).to_string(),
                "parent": owner.parent.as_ref().map(|parent| self.mask.id(&parent.id).to_string()),
                "path": self.directory(owner),
                "outcome": outcome_name(owner),
                "objects": owner.rendering.objects.len(),
                "prunes": owner.prune_policy.prunes,
                "pinned": owner.is_pinned,
                "implicit": owner.is_implicit(),
                "reason": self.evidence(owner).map(coverage::evidence_name),
                "fault": Unbuilt::of(owner, &self.mask),
                "unseen": UnseenInput::of(owner, &self.mask).collect::<Vec<_>>(),
            })
        };
        let cluster = |(name, cluster): (&&ClusterName, &Cluster)| {
            let owners: Vec<_> = cluster.owners.iter().map(owner).collect();
            json!({"cluster": self.mask.cluster(name), "objects": cluster.objects(), "owners": owners})
        };
        let clusters: Vec<_> = self.clusters.iter().map(cluster).collect();
        to_json(&json!({"version": VERSION, "revision": self.fleet.revision.label, "clusters": clusters}))
    }

    pub fn mermaid(&self) -> String {
        let mut chart = Flowchart::default();
        for (name, cluster) in &self.clusters {
            let node = chart.node(&[&self.mask.cluster(name), &count(cluster.objects(), "object")], Class::Cause);
            self.draw(&cluster.tops, node, &mut chart);
        }
        chart.lines().join("\n") + "\n"
    }

    fn draw(&self, owners: &[&Owner], parent: usize, chart: &mut Flowchart) {
        for owner in owners {
            let class = if owner.rendering.outcome.is_broken() { Class::Alarm } else { Class::Plain };
            let node = chart.object(&self.mask.id(&owner.key.id), &[&self.remarks(owner).join(", ")], class);
            chart.edge(parent, node, "");
            self.draw(self.children_of(owner), node, chart);
        }
    }
}
