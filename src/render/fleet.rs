//! All that one revision puts into its clusters.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use ecow::EcoString;
use foldhash::{HashMap, HashMapExt};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::{Applied, ClusterName, Focus, Owner, OwnerKey, Root, Sources, data};
use crate::manifest::{Object, ObjectId};
use crate::snapshot::Revision;

#[derive(Clone)]
pub struct Fleet {
    pub revision: Revision,
    pub roots: Vec<Root>,
    pub sources: Arc<Sources>,
    pub(super) index: Arc<Index>,
}

impl Fleet {
    /// Parents come before their children, in an order that depends only on the revision.
    pub fn owners(&self) -> &[Arc<Owner>] {
        &self.index.owners
    }

    pub fn owner(&self, key: &OwnerKey) -> Option<&Arc<Owner>> {
        self.index.owner(key)
    }

    /// The owner that the object `id` of `cluster` is, if it is one.
    pub fn as_owner(&self, cluster: &ClusterName, id: &ObjectId) -> Option<&Arc<Owner>> {
        self.owner(&OwnerKey { home: cluster.clone(), id: id.clone() })
    }

    /// Each owner whose inventory has the object.
    pub fn owners_of(&self, cluster: &str, id: &ObjectId) -> impl Iterator<Item = (&Arc<Owner>, &Applied)> + use<'_> {
        self.index.owners_of(cluster, id)
    }

    /// Every object in every inventory.
    pub fn objects(&self) -> impl Iterator<Item = (&Arc<Owner>, &Applied)> {
        self.owners().iter().flat_map(|owner| owner.inventory.objects.iter().map(move |applied| (owner, applied)))
    }

    /// Indexes every cluster now, on all threads, for a caller that will ask about each in turn.
    pub fn index_all(&self) {
        Vec::from_iter(self.index.clusters.values()).into_par_iter().for_each(|cluster| _ = self.index.slots(cluster));
    }

    pub fn clusters(&self) -> BTreeSet<&ClusterName> {
        self.owners().iter().map(|owner| &owner.cluster).collect()
    }

    /// Whether `--cluster` has left out some of its owners.
    pub fn is_partial(&self) -> bool {
        self.owners().iter().any(|owner| Arc::ptr_eq(&owner.rendering, Focus::left_out()))
    }
}

/// An owner's position in the index, and an object's in that owner's inventory.
type Slot = (u32, u32);

#[derive(Default)]
struct ClusterIndex {
    owners: Vec<u32>,
    /// Made on first use, and kept up from then on. A change seldom asks about every cluster.
    objects: OnceLock<Slots>,
}

/// By the hash of their ids, which is an eighth the size of an id.
#[derive(Default)]
struct Slots {
    hasher: foldhash::quality::RandomState,
    /// Nearly every object has one holder, so further ones are kept apart.
    first: HashMap<u64, Slot>,
    further: HashMap<u64, Vec<Slot>>,
}

impl Slots {
    fn add(&mut self, position: u32, owner: &Owner) {
        for (offset, applied) in (0..).zip(&owner.inventory.objects) {
            let (hash, slot) = (self.hasher.hash_one(&applied.id), (position, offset));
            if *self.first.entry(hash).or_insert(slot) != slot {
                self.further.entry(hash).or_default().push(slot);
            }
        }
    }

    /// Those of `id`, and of any id with the same hash.
    fn around(&self, id: &ObjectId) -> impl Iterator<Item = &Slot> + use<'_> {
        let hash = self.hasher.hash_one(id);
        let further = self.further.get(&hash).into_iter().flatten();
        self.first.get(&hash).into_iter().chain(further)
    }
}

/// The objects of a kind, or only those that carry a label.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct KindQuery {
    pub group: &'static str,
    pub kind: &'static str,
    pub label: Option<&'static str>,
}

/// A key of an object's data, and an address or a name that it must hold. A last slash does not count.
pub(super) type DataEntry = (&'static str, EcoString);

type Answers = HashMap<(ClusterName, KindQuery), Arc<[Object]>>;
type AnswersByEntry = HashMap<(ClusterName, KindQuery, &'static str), HashMap<EcoString, Vec<Object>>>;

/// Owners by key and objects by id.
#[derive(Default)]
pub(super) struct Index {
    pub owners: Vec<Arc<Owner>>,
    by_key: HashMap<OwnerKey, u32>,
    clusters: HashMap<ClusterName, ClusterIndex>,
    /// Thousands of owners may ask the same.
    answers: Mutex<Answers>,
    answers_by_entry: Mutex<AnswersByEntry>,
}

impl Index {
    pub fn with_capacity(owners: usize) -> Self {
        Self { owners: Vec::with_capacity(owners), by_key: HashMap::with_capacity(owners), ..Self::default() }
    }

    pub fn add(&mut self, owner: Arc<Owner>) {
        let position = self.owners.len() as u32;
        self.answers.get_mut().clear();
        self.answers_by_entry.get_mut().clear();
        self.by_key.insert(owner.key.clone(), position);
        let cluster = self.clusters.entry(owner.cluster.clone()).or_default();
        cluster.owners.push(position);
        cluster.objects.get_mut().into_iter().for_each(|slots| slots.add(position, &owner));
        self.owners.push(owner);
    }

    pub fn owner(&self, key: &OwnerKey) -> Option<&Arc<Owner>> {
        self.by_key.get(key).map(|position| &self.owners[*position as usize])
    }

    pub fn owners_of(&self, cluster: &str, id: &ObjectId) -> impl Iterator<Item = (&Arc<Owner>, &Applied)> + use<'_> {
        let slots = self.clusters.get(cluster).map(|cluster| self.slots(cluster).around(id));
        let found = slots.into_iter().flatten().map(|&(position, offset)| {
            let owner = &self.owners[position as usize];
            (owner, &owner.inventory.objects[offset as usize])
        });
        let id = id.clone();
        found.filter(move |(_, applied)| applied.id == id)
    }

    fn slots<'a>(&self, cluster: &'a ClusterIndex) -> &'a Slots {
        cluster.objects.get_or_init(|| {
            let count = cluster.owners.iter().map(|it| self.owners[*it as usize].inventory.objects.len()).sum();
            let mut slots = Slots { first: HashMap::with_capacity(count), ..Slots::default() };
            cluster.owners.iter().for_each(|position| slots.add(*position, &self.owners[*position as usize]));
            slots
        })
    }

    pub fn find(&self, cluster: &str, id: &ObjectId) -> Option<&Applied> {
        self.owners_of(cluster, id).next().map(|(_, applied)| applied)
    }

    /// Sorted by id.
    pub fn find_all(&self, cluster: &str, query: KindQuery, entry: Option<&DataEntry>) -> Arc<[Object]> {
        let Some((key, value)) = entry else { return self.of_kind(cluster, query) };
        let group = || {
            let mut groups = HashMap::<_, Vec<_>>::default();
            for object in self.of_kind(cluster, query).iter() {
                let Some(value) = data::plain_value(object, key) else { continue };
                groups.entry(value.trim_end_matches('/').into()).or_default().push(object.clone());
            }
            groups
        };
        let mut answers = self.answers_by_entry.lock();
        let groups = answers.entry((cluster.into(), query, key)).or_insert_with(group);
        groups.get(value.trim_end_matches('/')).map_or_else(Arc::default, |found| found.as_slice().into())
    }

    fn of_kind(&self, cluster: &str, query: KindQuery) -> Arc<[Object]> {
        let search = || {
            let Some(index) = self.clusters.get(cluster) else { return Arc::default() };
            let is_wanted = |it: &&Applied| {
                it.id.group == query.group && query.label.is_none_or(|key| it.object.label(key).is_some())
            };
            let of_kind = index.owners.iter().flat_map(|it| self.owners[*it as usize].inventory.of_kind(query.kind));
            let ids: BTreeSet<_> = of_kind.filter(is_wanted).map(|applied| &applied.id).collect();
            ids.into_iter().filter_map(|id| Some(self.find(cluster, id)?.object.clone())).collect()
        };
        self.answers.lock().entry((cluster.into(), query)).or_insert_with(search).clone()
    }
}

impl FromIterator<Arc<Owner>> for Index {
    fn from_iter<I: IntoIterator<Item = Arc<Owner>>>(owners: I) -> Self {
        let mut index = Self::default();
        owners.into_iter().for_each(|owner| index.add(owner));
        index
    }
}
