//! One revision, with the facts about it as a whole that rules ask for. Each is worked out on first use.

use ecow::EcoString;
use rayon::prelude::*;

use super::broken_dependency::Cycles;
use crate::render::OWNERS_PER_JOB;
use crate::rules::prelude::*;

pub struct FleetContext<'a> {
    pub fleet: &'a Fleet,
    /// The revision before, for a rule that is stricter about what the change removes.
    pub earlier: Option<&'a Fleet>,
    pub policy: &'a Policy,
    cache: Cache,
}

#[derive(Default)]
struct Cache {
    stateful_by_namespace: OnceCell<HashMap<(ClusterName, EcoString), ObjectId>>,
    retaining_by_default: OnceCell<HashSet<ClusterName>>,
    partly_unknown: OnceCell<HashSet<ClusterName>>,
    cycles: OnceCell<Cycles>,
    owners_by_kind: OnceCell<HashMap<[EcoString; 2], Vec<Arc<Owner>>>>,
}

impl<'a> FleetContext<'a> {
    pub fn new(fleet: &'a Fleet, earlier: Option<&'a Fleet>, policy: &'a Policy) -> Self {
        Self { fleet, earlier, policy, cache: Cache::default() }
    }

    pub fn owners_of_kind(&self, home: &ClusterName, kind: &EcoString) -> &[Arc<Owner>] {
        let key = |owner: &Arc<Owner>| [owner.key.home.clone(), owner.key.id.kind.clone()];
        let groups = || grouped(self.fleet.owners().iter().cloned(), key).into_iter();
        let all = self.cache.owners_by_kind.get_or_init(|| groups().map(|same| (key(&same[0]), same)).collect());
        all.get(&[home.clone(), kind.clone()]).map_or(&[], Vec::as_slice)
    }

    /// One of the stateful objects in a namespace.
    pub fn stateful_in(&self, cluster: &ClusterName, namespace: &EcoString) -> Option<&ObjectId> {
        let all = self.cache.stateful_by_namespace.get_or_init(|| {
            let policy = self.policy;
            let is_stateful = |it: &&Applied| !it.policy.is_disposable && policy.is_stateful(&it.object);
            let owners = self.fleet.owners().par_iter().with_min_len(OWNERS_PER_JOB);
            let objects = owners.flat_map_iter(|owner| {
                owner.inventory.objects.iter().filter(is_stateful).map(|it| (&owner.cluster, &it.id))
            });
            let unseen = self.fleet.owners().iter().filter(|owner| stateful::holds_unseen_data(owner));
            let located = objects.collect::<Vec<_>>().into_iter().chain(unseen.map(|it| (&it.key.home, &it.key.id)));
            // In reverse, so that the first of each namespace is the one that stays.
            located.rev().map(|(cluster, id)| ((cluster.clone(), id.namespace.clone()), id.clone())).collect()
        });
        all.get(&(cluster.clone(), namespace.clone()))
    }

    /// Whether the cluster's default StorageClass is known, and keeps its volumes.
    pub fn retains_by_default(&self, cluster: &str) -> bool {
        let retains = |class: &Applied| {
            class.object.annotation("storageclass.kubernetes.io/is-default-class").map(Node::text) == Some("true")
                && class.object.node.text_at("reclaimPolicy") == "Retain"
        };
        let clusters = || self.clusters_where(|owner| owner.inventory.of_kind("StorageClass").iter().any(retains));
        self.cache.retaining_by_default.get_or_init(clusters).contains(cluster)
    }

    /// Whether the cluster may have owners that the fleet does not show.
    pub fn is_partly_unknown(&self, cluster: &str) -> bool {
        let hides_owners = |owner: &Owner| {
            let is_incomplete = !owner.inventory.is_rendered() || owner.inventory.unseen_contents().next().is_some();
            owner.is_implicit() || (is_incomplete && !owner.lint.seldom_makes_owners)
        };
        self.cache.partly_unknown.get_or_init(|| self.clusters_where(hides_owners)).contains(cluster)
    }

    pub fn cycles(&self) -> &Cycles {
        self.cache.cycles.get_or_init(|| Cycles::of(self.fleet))
    }

    fn clusters_where(&self, test: impl Fn(&Owner) -> bool) -> HashSet<ClusterName> {
        self.fleet.owners().iter().filter(|owner| test(owner)).map(|owner| owner.cluster.clone()).collect()
    }
}
