//! New roots that include one of base's implicit roots, as a first overlay does. That root's problems are not new.

use crate::rules::prelude::*;

#[derive(Default)]
pub struct WrappedRoots<'a> {
    /// By each new root's cluster, the implicit roots of base that it takes in.
    roots: HashMap<&'a ClusterName, HashSet<&'a ClusterName>>,
    /// Base's owners, by their root's cluster.
    owners: HashMap<(&'a ClusterName, &'a ObjectId), &'a Owner>,
}

impl<'a> WrappedRoots<'a> {
    pub fn new(base: &'a Fleet, head: &'a Fleet) -> Self {
        let mut wrapped = Self::default();
        let new: HashSet<_> = head.roots.iter().skip(base.roots.len()).map(|root| &root.cluster).collect();
        if new.is_empty() {
            return wrapped;
        }
        // An implicit root stands at its kustomization, or else at its first owner.
        let implicit = base.owners().iter().filter(|owner| owner.is_implicit());
        let by_file: HashMap<_, _> = implicit.map(|it| (it.manifest.node.span.file.as_str(), &it.root)).collect();
        for owner in head.owners().iter().filter(|owner| !by_file.is_empty() && new.contains(&owner.root)) {
            for root in owner.input_paths().filter_map(|path| by_file.get(&*path).copied()) {
                wrapped.roots.entry(&owner.root).or_default().insert(root);
            }
        }
        if !wrapped.roots.is_empty() {
            wrapped.owners = base.owners().iter().map(|owner| ((&owner.root, &owner.key.id), &**owner)).collect();
        }
        wrapped
    }

    /// The clusters that head's `owner` lived in and applied to, under the roots that its own takes in.
    pub fn former_clusters<'s>(&'s self, owner: &'s Owner) -> impl Iterator<Item = &'s ClusterName> {
        let roots = self.roots.get(&owner.root).into_iter().flatten();
        let former = roots.flat_map(|root| self.owners.get(&(*root, &owner.key.id)));
        former.flat_map(|former| [&former.cluster, &former.key.home])
    }
}
