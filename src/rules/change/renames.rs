//! Which new object takes the place of one that goes, also where its owner or its directory is renamed with it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::mounts;
use crate::rules::prelude::*;

/// How many new owners or objects one that goes is compared with.
const COMPARED: usize = 64;
/// The most comparisons, in all, of owners whose names differ.
const SEARCHES: usize = 4096;
const ANY: &str = "";
/// The share of their words, names aside, that two owners must have in common to be one app.
const MIN_SIMILARITY: f64 = 0.6;

pub struct Renames<'a> {
    plan: &'a Plan,
    /// What head adds, by owner and kind.
    added: HashMap<(&'a OwnerKey, &'a str), Vec<&'a Change>>,
    /// Head's new owners, by cluster, kind and name, and again under [`ANY`].
    new_owners: HashMap<[&'a str; 3], Vec<&'a Arc<Owner>>>,
    searches: Cell<usize>,
    owners_at_head: RefCell<HashMap<OwnerKey, Option<&'a Arc<Owner>>>>,
    profiles: RefCell<HashMap<&'a OwnerKey, Rc<Profile<'a>>>>,
    remounted: OnceCell<HashMap<(&'a str, ObjectId), &'a Change>>,
}

impl<'a> Renames<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let (mut added, mut new_owners) = (HashMap::<_, Vec<_>>::default(), HashMap::<_, Vec<_>>::default());
        for change in plan.changes.iter().filter(|change| change.fate == Fate::Added) {
            added.entry((&change.owned().owner.key, change.id.kind.as_str())).or_default().push(change);
        }
        for owner in plan.owners.iter().filter(|change| change.before.is_none()).map(|change| &change.after) {
            for name in [owner.key.id.name.as_str(), ANY] {
                new_owners.entry([owner.key.home.as_str(), &owner.key.id.kind, name]).or_default().push(owner);
            }
        }
        Self {
            plan,
            added,
            new_owners,
            searches: Cell::new(0),
            owners_at_head: RefCell::default(),
            profiles: RefCell::default(),
            remounted: OnceCell::new(),
        }
    }

    /// What base's `owner` is at head: itself, or the same app under another name.
    pub fn owner_at_head(&self, owner: &'a Owner) -> Option<&'a Arc<Owner>> {
        if let Some(same) = self.plan.head.owner(&owner.key) {
            return Some(same);
        }
        if let Some(known) = self.owners_at_head.borrow().get(&owner.key) {
            return *known;
        }
        let OwnerKey { home, id } = &owner.key;
        let new = |name: &'a str| {
            self.new_owners.get(&[home.as_str(), &id.kind, name]).into_iter().flatten().copied().take(COMPARED)
        };
        let named =
            super::find(self.plan, home, id).and_then(|it| self.plan.head.as_owner(home, it.successor.as_ref()?));
        let most_similar = |candidates: &mut dyn Iterator<Item = &'a Arc<Owner>>| {
            let scored = candidates.map(|candidate| (self.similarity(owner, candidate), candidate));
            scored
                .filter(|(score, _)| *score >= MIN_SIMILARITY)
                .reduce(|best, it| if it.0 > best.0 { it } else { best })
        };
        let may_search = |_: &&Arc<Owner>| self.searches.replace(self.searches.get() + 1) < SEARCHES;
        let best = most_similar(&mut named.into_iter().chain(new(&id.name)))
            .or_else(|| most_similar(&mut new(ANY).take_while(may_search)));
        *self
            .owners_at_head
            .borrow_mut()
            .entry(owner.key.clone())
            .or_insert(best.map(|(_, owner_at_head)| owner_at_head))
    }

    /// The object that head adds in the place of one that no owner applies any more.
    pub fn successor(&self, change: &'a Change) -> Option<&'a Change> {
        let old = change.before.as_ref().filter(|_| change.after.is_none() && change.fate >= Fate::Orphaned)?;
        let added = |id| super::find(self.plan, &change.cluster, id).filter(|it| it.fate == Fate::Added);
        if let Some(owner) = self.plan.base.as_owner(&change.cluster, &change.id) {
            return added(&self.owner_at_head(owner)?.key.id);
        }
        let by_owner = || {
            let owner_at_head = self.owner_at_head(&old.owner)?;
            let is_other = owner_at_head.key != old.owner.key || owner_at_head.cluster != old.owner.cluster;
            change
                .successor
                .as_ref()
                .and_then(added)
                .or_else(|| self.counterpart(change, owner_at_head).filter(|_| is_other))
        };
        by_owner().or_else(|| self.remounted().get(&(change.cluster.as_str(), change.id.clone())).copied())
    }

    /// The most similar of the objects of its kind that the owner adds at head.
    fn counterpart(&self, change: &Change, owner_at_head: &Owner) -> Option<&'a Change> {
        let candidates = self.added.get(&(&self.plan.head.owner(&owner_at_head.key)?.key, change.id.kind.as_str()))?;
        let old = &change.owned().applied.object.provenance;
        let is_only = candidates.len() == 1 && change.owned().owner.inventory.of_kind(&change.id.kind).len() == 1;
        let similarity = |new: &Change| {
            let provenance = &new.owned().applied.object.provenance;
            let [from, to] = [old, provenance].map(|it| it.document.file.as_str());
            let is_in_its_place =
                path::file_name(from) == path::file_name(to) && old.document.line == provenance.document.line;
            [new.id.name == change.id.name, provenance.written_name == old.written_name, is_in_its_place, from == to]
        };
        let best = candidates.iter().take(COMPARED).max_by_key(|new| similarity(new))?;
        (is_only || similarity(best).contains(&true)).then_some(best)
    }

    /// For each claim that a workload stops mounting, the new claim that it mounts instead.
    fn remounted(&self) -> &HashMap<(&'a str, ObjectId), &'a Change> {
        self.remounted.get_or_init(|| {
            let mut found = HashMap::default();
            let adds_claims = self.added.keys().any(|(_, kind)| *kind == mounts::CLAIM);
            for change in self.plan.changes.iter().take_while(|_| adds_claims) {
                let (Some(before), Some(after)) = (&change.before, &change.after) else { continue };
                let [old, new] =
                    [before, after].map(|it| Vec::from_iter(mounts::of(&it.applied).into_iter().map(|(id, _)| id)));
                let arrived = new.iter().filter(|id| !old.contains(id));
                let arrived = arrived.filter_map(|id| super::find(self.plan, &change.cluster, id));
                let dropped = old.iter().filter(|id| !new.contains(id)).map(|id| (change.cluster.as_str(), id.clone()));
                found.extend(dropped.zip(arrived.filter(|it| it.fate == Fate::Added)));
            }
            found
        })
    }

    fn similarity(&self, old: &'a Owner, new: &'a Owner) -> f64 {
        let own = old.inventory.objects.iter().filter(|it| !it.id.is("", "Namespace"));
        let taken_over = own.filter(|it| old.cluster == new.cluster && new.inventory.get(&it.id).is_some()).count();
        if 2 * taken_over > old.inventory.objects.len() {
            return 1.0 + taken_over as f64;
        }
        let profile = |owner: &'a Owner| {
            self.profiles.borrow_mut().entry(&owner.key).or_insert_with(|| Rc::new(Profile::of(owner))).clone()
        };
        let (before, after) = (profile(old), profile(new));
        // Two apps that are stamped from one pattern differ in little but their names and what they run.
        if !before.software.is_subset(&after.software) && !after.software.is_subset(&before.software) {
            return 0.0;
        }
        let names =
            [old, new].map(|it| &it.key.id).into_iter().flat_map(|id| words(&id.name).chain(words(&id.namespace)));
        let names: HashSet<_> = names.collect();
        let counts = |(_, word): &&(&str, &str)| !names.contains(word);
        let common = before.words.intersection(&after.words).filter(counts).count();
        common as f64 / before.words.union(&after.words).filter(counts).count().max(1) as f64
    }
}

/// What an owner and its objects say, in any order.
#[derive(Default)]
struct Profile<'a> {
    /// Each with its key.
    words: HashSet<(&'a str, &'a str)>,
    /// Images and charts, without their versions.
    software: HashSet<&'a str>,
}

impl<'a> Profile<'a> {
    fn of(owner: &'a Owner) -> Self {
        let mut profile = Self::default();
        profile.software.extend(owner.inventory.unseen_contents().map(|unseen| unseen.name.as_str()));
        let objects = owner.inventory.objects.iter().map(|applied| &applied.object);
        for object in objects.chain([&owner.manifest]) {
            object.node.visit(&mut |node| profile.note(node));
        }
        profile
    }

    fn note(&mut self, map: &'a Node) {
        for (key, text) in map.fields().iter().map(|field| (field.key.as_str(), field.node.text())) {
            self.words.extend(words(text).take(COMPARED).map(|word| (key, word)));
            // A backup's `repository` is named after its app, and an image's has a path.
            let is_address = text.starts_with("oci://") || (key == "repository" && text.contains('/'));
            if is_address || (!text.is_empty() && matches!(key, "image" | "imageName" | "chart")) {
                self.software.extend(path::file_name(text).split([':', '@']).next());
            }
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty())
}
