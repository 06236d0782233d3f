//! Makes fields that name another object follow that object's new name and namespace.

use ecow::EcoString;
use foldhash::{HashMap, HashSet};

use crate::kustomize::field_spec::{FieldSpec, Leaf, Type};
use crate::kustomize::gathered::Gathered;
use crate::kustomize::resource::{NO_NAMESPACE, Resource};
use crate::kustomize::{Result, edit};
use crate::manifest::{Node, ScalarKind};

pub fn follow(gathered: &mut Gathered) -> Result {
    let config = gathered.config.clone();
    let index = Index::new(gathered);
    let mut fields_by_type = HashMap::default();
    let mut changed = Vec::new();
    for (position, resource) in gathered.iter() {
        check_subjects(resource)?;
        let first = resource.first_id();
        let fields = fields_by_type.entry((&first.api_version, &first.kind)).or_insert_with(|| {
            let all =
                config.get().name_references.iter().flat_map(|(of, specs)| specs.iter().map(move |spec| (of, spec)));
            all.filter(|(_, spec)| spec.of.selects(first)).collect::<Vec<_>>()
        });
        let mut node = None;
        for (target, spec) in fields {
            let reference = Reference { index: &index, referrer: resource, target, spec };
            let current = node.as_ref().unwrap_or(resource.node());
            node = spec.rewrite(current, Leaf::Existing, &mut |field| reference.field(field))?.or(node);
        }
        changed.extend(node.map(|node| (position, node)));
    }
    changed
        .into_iter()
        .try_for_each(|(position, node)| gathered.edit(position, &[], |own| own.rewrite(|_| Ok(Some(node)))))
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

struct Index<'a> {
    /// By an earlier name, and by that together with the present namespace.
    renamed: HashMap<(&'a str, Option<&'a str>), Vec<(usize, &'a Resource)>>,
    /// Each namespace that some object started in, with the namespaces that those objects are in now.
    moves: HashMap<&'a str, HashSet<&'a str>>,
}

impl<'a> Index<'a> {
    fn new(gathered: &'a Gathered) -> Self {
        let mut index = Self { renamed: HashMap::default(), moves: HashMap::default() };
        for (position, resource) in gathered.iter() {
            let namespace = resource.id.effective_namespace();
            index.moves.entry(resource.first_id().effective_namespace()).or_default().insert(namespace);
            for key in resource.past.ids.iter().flat_map(|id| [(&*id.name, None), (&*id.name, Some(namespace))]) {
                let resources = index.renamed.entry(key).or_default();
                if resources.last().is_none_or(|(last, _)| *last != position) {
                    resources.push((position, resource));
                }
            }
        }
        index
    }
}

/// One sort of field in one object.
struct Reference<'a> {
    index: &'a Index<'a>,
    referrer: &'a Resource,
    target: &'a Type,
    spec: &'a FieldSpec,
}

impl<'a> Reference<'a> {
    fn field(&self, field: &Node) -> Result<Option<Node>> {
        if field.is_seq() { edit::children(field, |_, item| self.value(item)) } else { self.value(field) }
    }

    fn value(&self, node: &Node) -> Result<Option<Node>> {
        if node.is_null() {
            Ok(None)
        } else if node.as_scalar().is_some() {
            let referred = self.choose(node, self.candidates(node.text()), false)?;
            let renamed = referred.filter(|referred| referred.id.name != node.text());
            Ok(renamed.map(|referred| edit::over(node, edit::untyped(referred.id.name.clone(), node.span))))
        } else {
            self.mapping(node)
        }
    }

    fn mapping(&self, node: &Node) -> Result<Option<Node>> {
        let name = node
            .get("name")
            .ok_or_else(|| fault!(node.span, "this reference to a {} has no `name`", self.target.kind))?;
        let mut candidates = self.candidates(name.text());
        if let Some(namespace) = node.get("namespace").map(edit::raw_text).filter(|_| !candidates.is_empty()) {
            let reach = self.reach();
            let is_original = self.index.moves.get(namespace).is_some_and(|now| {
                reach.as_ref().is_none_or(|reach| reach.iter().any(|reachable| now.contains(reachable)))
            });
            candidates.retain(|other| {
                if is_original { other.first_id() } else { &other.id }.effective_namespace() == namespace
            });
        }
        let Some(referred) = self.choose(name, candidates, true)? else { return Ok(None) };
        let mut node = node.clone();
        for (key, value) in [("name", &referred.id.name), ("namespace", &referred.id.namespace)] {
            if !value.is_empty() {
                let new = if node.get(key).is_some() { edit::untyped } else { edit::string };
                let new = new(value.clone(), node.span_at(key));
                edit::set_entry(&mut node, key, new);
            }
        }
        Ok(Some(node))
    }

    /// The namespaces that the referrer can see into, or `None` for all.
    fn reach(&self) -> Option<Vec<&'a str>> {
        let id = &self.referrer.id;
        let mut reach = vec![id.effective_namespace(), NO_NAMESPACE];
        reach.extend(bound_accounts(self.referrer).map(|account| account.text_at("namespace")));
        reach.sort_unstable();
        reach.dedup();
        (!id.is_cluster_scoped).then_some(reach)
    }

    /// The objects that once had `name` and the right kind, in the order of the build.
    fn candidates(&self, name: &str) -> Vec<&'a Resource> {
        let Some(((name, _), anywhere)) = self.index.renamed.get_key_value(&(name, None)) else { return Vec::new() };
        let mut found = match self.reach() {
            None => anywhere.clone(),
            Some(reach) => {
                let own = self.referrer.id.effective_namespace();
                let within =
                    reach.into_iter().filter_map(|namespace| self.index.renamed.get(&(*name, Some(namespace))));
                let is_visible = |Resource { id, .. }: &Resource| {
                    id.is_cluster_scoped
                        || id.effective_namespace() == own
                        || (id.kind == "ServiceAccount" && !id.namespace.is_empty())
                };
                within.flatten().filter(|(_, other)| is_visible(other)).copied().collect()
            }
        };
        found.sort_by_key(|(position, _)| *position);
        let role = self.role();
        let had = |other: &Resource, of: &Type| other.past.ids.iter().any(|id| of.selects(id));
        found.into_iter().map(|(_, other)| other).filter(|other| had(other, self.target) && had(other, &role)).collect()
    }

    /// A `roleRef` says itself what kind it means.
    fn role(&self) -> Type {
        let role = self.referrer.node().get("roleRef").filter(|_| self.spec.path.ends_with("roleRef/name"));
        let written = role.and_then(|role| Some((role.get("apiGroup")?.text(), role.get("kind")?.text())));
        written.map_or_else(Type::default, |(group, kind)| Type {
            group: group.into(),
            kind: kind.into(),
            ..Type::default()
        })
    }

    /// Of several candidates, the one that was given the same prefixes and suffixes as the referrer.
    fn choose(
        &self,
        name: &Node,
        mut candidates: Vec<&'a Resource>,
        needs_namespace: bool,
    ) -> Result<Option<&'a Resource>> {
        let own = &self.referrer.past;
        for is_strict in [false, true] {
            if candidates.len() > 1 {
                candidates.retain(|Resource { past, .. }| {
                    end_alike(&past.prefixes, &own.prefixes, is_strict)
                        && end_alike(&past.suffixes, &own.suffixes, is_strict)
                });
            }
        }
        let Some(first) = candidates.first() else { return Ok(None) };
        let differs = |other: &&&Resource| {
            other.id.name != first.id.name || (needs_namespace && other.id.namespace != first.id.namespace)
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
