//! `FixBackReferences`: makes fields that name another object follow that object's new name and namespace.

use std::cell::OnceCell;

use ecow::EcoString;
use foldhash::{HashMap, HashMapExt, HashSet};
use smallvec::SmallVec;

use crate::kustomize::accumulator::ResAccumulator;
use crate::kustomize::field_spec::{FieldSpec, Leaf};
use crate::kustomize::res_id::{Gvk, NO_NAMESPACE};
use crate::kustomize::resource::Resource;
use crate::kustomize::{Result, edit};
use crate::manifest::{Node, ScalarKind};

pub fn follow(acc: &mut ResAccumulator) -> Result {
    let config = acc.config.clone();
    let index = Index::new(acc);
    let mut fields_by_type = HashMap::default();
    let mut changed = Vec::new();
    for (position, resource) in acc.iter() {
        check_subjects(resource)?;
        let first = resource.original_id();
        let fields =
            fields_by_type.entry((&first.api_version, &first.kind)).or_insert_with(|| config.references_from(first));
        let mut node = None;
        for (target, spec) in fields {
            let reference = Reference { index: &index, referrer: resource, target, spec };
            let current = node.as_ref().unwrap_or(resource.node());
            node = spec.rewrite(current, Leaf::Existing, &mut |field| reference.field(field))?.or(node);
        }
        changed.extend(node.map(|node| (position, node)));
    }
    drop(index);
    changed.iter().try_for_each(|(at, node)| acc.edit(*at, &[], &mut |own, _| own.rewrite(|_| Ok(Some(node.clone())))))
}

/// The ServiceAccounts among the subjects of a RoleBinding, which may be in other namespaces.
fn bound_accounts(binding: &Resource) -> impl Iterator<Item = &Node> {
    let subjects = if binding.id.kind == "RoleBinding" { binding.node().items_at("subjects") } else { &[] };
    subjects.iter().filter(|subject| subject.text_at("kind") == "ServiceAccount")
}

fn check_subjects(resource: &Resource) -> Result {
    let is_string = |node: &&Node| node.as_scalar().is_some_and(|scalar| scalar.kind == ScalarKind::String);
    match bound_accounts(resource).filter_map(|account| account.get("namespace")).find(|node| !is_string(node)) {
        Some(odd) => Err(fault!(odd.span, "a subject's `namespace` must be a string, or be left out")),
        None => Ok(()),
    }
}

/// Narrows the candidates for a name by their last prefix or suffix, so that copies of one base stay apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Affix<'a> {
    Any,
    Prefix(&'a str),
    Suffix(&'a str),
}

/// The present namespace or any, and a filter.
type Key<'a> = (Option<&'a str>, Affix<'a>);

/// With its position in the build.
type Candidate<'a> = (usize, &'a Resource);

struct Index<'a> {
    acc: &'a ResAccumulator,
    /// By an earlier name.
    renamed: HashMap<&'a str, Namesakes<'a>>,
    moves: OnceCell<HashMap<&'a str, HashSet<&'a str>>>,
}

#[derive(Default)]
struct Namesakes<'a> {
    all: SmallVec<[Candidate<'a>; 2]>,
    /// Made on first use, since most names are never referred to.
    by_key: OnceCell<HashMap<Key<'a>, SmallVec<[Candidate<'a>; 1]>>>,
}

impl<'a> Index<'a> {
    fn new(acc: &'a ResAccumulator) -> Self {
        let mut renamed = HashMap::<_, Namesakes>::default();
        for (position, resource) in acc.iter() {
            for id in &resource.build.previous_ids {
                let all = &mut renamed.entry(id.name.as_str()).or_default().all;
                if all.last().is_none_or(|(last, _)| *last != position) {
                    all.push((position, resource));
                }
            }
        }
        Self { acc, renamed, moves: OnceCell::new() }
    }

    /// The namespaces that the objects which started in `namespace` are in now.
    fn moves_from(&self, namespace: &str) -> Option<&HashSet<&'a str>> {
        let all = || {
            let mut moves = HashMap::<_, HashSet<_>>::default();
            for (_, resource) in self.acc.iter() {
                let from = resource.original_id().effective_namespace();
                moves.entry(from).or_default().insert(resource.id.effective_namespace());
            }
            moves
        };
        self.moves.get_or_init(all).get(namespace)
    }
}

impl<'a> Namesakes<'a> {
    fn with(&self, key: Key<'a>) -> &[Candidate<'a>] {
        let by_key = || {
            let mut by_key = HashMap::<_, SmallVec<_>>::with_capacity(6);
            for &(position, resource) in &self.all {
                let last = |affixes: &'a [EcoString]| affixes.last().map_or("", EcoString::as_str);
                let build = &resource.build;
                for filter in [Affix::Any, Affix::Prefix(last(&build.prefixes)), Affix::Suffix(last(&build.suffixes))] {
                    for scope in [None, Some(resource.id.effective_namespace())] {
                        by_key.entry((scope, filter)).or_default().push((position, resource));
                    }
                }
            }
            by_key
        };
        self.by_key.get_or_init(by_key).get(&key).map_or(&[], SmallVec::as_slice)
    }
}

/// One `nameReference` field spec, applied to one referrer.
struct Reference<'i, 'a> {
    index: &'i Index<'a>,
    referrer: &'a Resource,
    target: &'a Gvk,
    spec: &'a FieldSpec,
}

impl<'a> Reference<'_, 'a> {
    fn field(&self, field: &Node) -> Result<Option<Node>> {
        if field.is_seq() { edit::children(field, |_, item| self.value(item)) } else { self.value(field) }
    }

    fn value(&self, node: &Node) -> Result<Option<Node>> {
        if node.is_null() {
            Ok(None)
        } else if node.as_scalar().is_some() {
            let referred = self.choose(node, None)?;
            let renamed = referred.filter(|referred| referred.id.name != node.text());
            Ok(renamed.map(|referred| edit::over(node, edit::untyped(referred.id.name.clone(), node.span))))
        } else {
            self.mapping(node)
        }
    }

    fn mapping(&self, node: &Node) -> Result<Option<Node>> {
        let Some(name) = node.get("name") else {
            bail!(node.span, "this reference to a {} has no `name`", self.target.kind)
        };
        let Some(referred) = self.choose(name, Some(node))? else { return Ok(None) };
        let mut node = node.clone();
        for (key, value) in [("name", &referred.id.name), ("namespace", &referred.id.namespace)] {
            if !value.is_empty() {
                let new = match node.get(key) {
                    Some(old) => edit::over(old, edit::untyped(value.clone(), old.span)),
                    None => edit::string(value.clone(), node.span),
                };
                node.set(&[key], new);
            }
        }
        Ok(Some(node))
    }

    /// The namespaces that the referrer can see into, or `None` for all.
    fn visible_namespaces(&self) -> Option<Vec<&'a str>> {
        let id = &self.referrer.id;
        let mut reach = vec![id.effective_namespace(), NO_NAMESPACE];
        reach.extend(bound_accounts(self.referrer).map(|account| account.text_at("namespace")));
        reach.sort_unstable();
        reach.dedup();
        (!id.is_cluster_scoped).then_some(reach)
    }

    /// Those that once had the right kind, in build order. `namespace` is the reference's own.
    fn candidates(
        &self,
        namesakes: &Namesakes<'a>,
        namespace: Option<&str>,
        filters: &[Affix<'a>],
    ) -> Vec<&'a Resource> {
        let (reach, role) = (self.visible_namespaces(), self.role());
        let scopes = reach.as_ref().map_or(vec![None], |reach| reach.iter().copied().map(Some).collect());
        let keys = scopes.iter().flat_map(|scope| filters.iter().map(|filter| (*scope, *filter)));
        let mut found: Vec<_> = keys.flat_map(|key| namesakes.with(key)).copied().collect();
        found.sort_by_key(|(position, _)| *position);

        let is_visible = |Resource { id, .. }: &Resource| {
            reach.is_none()
                || id.is_cluster_scoped
                || id.effective_namespace() == self.referrer.id.effective_namespace()
                || (id.kind == "ServiceAccount" && !id.namespace.is_empty())
        };
        // `namespace` means an object's original one if a visible object started there, and else its current one.
        let moves = namespace.and_then(|namespace| self.index.moves_from(namespace));
        let is_original =
            moves.is_some_and(|now| reach.as_ref().is_none_or(|reach| reach.iter().any(|one| now.contains(one))));
        let is_placed = |other: &Resource| {
            let id = if is_original { other.original_id() } else { &other.id };
            namespace.is_none_or(|namespace| id.effective_namespace() == namespace)
        };
        let had = |other: &Resource, gvk: &Gvk| other.build.previous_ids.iter().any(|id| gvk.selects(id));
        let fits =
            |other: &&Resource| is_visible(other) && is_placed(other) && had(other, self.target) && had(other, &role);
        found.into_iter().map(|(_, other)| other).filter(fits).collect()
    }

    /// The `apiGroup` and `kind` of a `roleRef`, which tell a Role from a ClusterRole.
    fn role(&self) -> Gvk {
        let role = self.referrer.node().get("roleRef").filter(|_| self.spec.path.text.ends_with("roleRef/name"));
        let written = role.and_then(|role| Some((role.get("apiGroup")?.text(), role.get("kind")?.text())));
        let (group, kind) = written.unwrap_or_default();
        Gvk { group: group.into(), kind: kind.into(), ..Gvk::default() }
    }

    /// The object that `name` means, which may be a field of `mapping`. Of several, it is the one
    /// that was given the same prefixes and suffixes as the referrer.
    fn choose(&self, name: &Node, mapping: Option<&Node>) -> Result<Option<&'a Resource>> {
        let Some(namesakes) = self.index.renamed.get(name.text()) else { return Ok(None) };
        let namespace = mapping.and_then(|mapping| mapping.get("namespace")).map(edit::raw_text);
        let own = &self.referrer.build;
        let is_alike = |Resource { build, .. }: &Resource, is_strict| {
            end_alike(&build.prefixes, &own.prefixes, is_strict) && end_alike(&build.suffixes, &own.suffixes, is_strict)
        };
        let filters: &[Affix] = match (own.prefixes.last(), own.suffixes.last()) {
            (Some(prefix), _) => &[Affix::Prefix(prefix), Affix::Prefix("")],
            (_, Some(suffix)) => &[Affix::Suffix(suffix), Affix::Suffix("")],
            _ => &[Affix::Any],
        };
        let mut candidates = self.candidates(namesakes, namespace, filters);
        candidates.retain(|other| is_alike(other, false));
        if candidates.is_empty() {
            // A single candidate is taken, whatever its prefixes and suffixes.
            let all = self.candidates(namesakes, namespace, &[Affix::Any]);
            return Ok(all.first().filter(|_| all.len() == 1).copied());
        } else if candidates.len() > 1 {
            candidates.retain(|other| is_alike(other, true));
        }
        let Some(first) = candidates.first() else { return Ok(None) };
        let differs = |other: &&&Resource| {
            other.id.name != first.id.name || (mapping.is_some() && other.id.namespace != first.id.namespace)
        };
        match candidates.iter().find(differs) {
            Some(second) => {
                Err(fault!(name.span, "this name in {} could mean {} or {}", self.referrer.id, first.id, second.id))
            }
            None => Ok(Some(first)),
        }
    }
}

fn end_alike(a: &[EcoString], b: &[EcoString], is_strict: bool) -> bool {
    (a.ends_with(b) || b.ends_with(a)) && (!is_strict || a.is_empty() == b.is_empty())
}
