//! What every controller does with the objects that it has built.

use crate::manifest::{Fault, Node, Object, ObjectId};
use crate::render::{Rendering, scope};

/// Puts a namespaced object that has no namespace into `namespace`, and says whether it did.
pub fn default_namespace(object: &mut Object, namespace: &Node) -> bool {
    let lacks_one = object.namespace().is_empty() && !scope::is_listed(object.group(), object.kind());
    if lacks_one {
        object.node.set(&["metadata", "namespace"], namespace.clone());
    }
    lacks_one
}

/// The failed attempts at protection, for [`Rendering::typos`].
pub fn typos(rendering: &Rendering, typo: impl Fn(&Object) -> Option<Fault>) -> Vec<(ObjectId, Fault)> {
    rendering.objects.iter().filter_map(|it| Some((it.id.clone(), typo(&it.object)?))).collect()
}
