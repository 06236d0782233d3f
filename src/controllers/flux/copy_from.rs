//! The ConfigMaps and Secrets that a ResourceSet fills with the data of others.

use std::sync::Arc;

use ecow::eco_format;

use crate::manifest::{Object, ObjectId};
use crate::render::{Context, RenderInput, Rendering};

const COPY_FROM: &str = "fluxcd.controlplane.io/copyFrom";
const SECTIONS: [&str; 3] = ["data", "stringData", "binaryData"];

fn original_id(copy: &Object) -> Option<ObjectId> {
    let (namespace, name) = copy.annotation(COPY_FROM)?.text().split_once('/')?;
    (copy.is("", "ConfigMap") || copy.is("", "Secret")).then(|| ObjectId::new("", copy.kind(), namespace, name))
}

/// Whether it is the copy of an object that only the cluster has.
pub fn is_unfilled(object: &Object) -> bool {
    original_id(object).is_some() && SECTIONS.iter().all(|section| object.node.get(section).is_none())
}

/// The rendering with each copy filled in, and the data that went into them.
pub fn filled(rendering: Arc<Rendering>, context: &Context) -> (Arc<Rendering>, Vec<RenderInput>) {
    let copies = rendering.objects.iter().enumerate();
    let originals: Vec<_> =
        copies.filter_map(|(at, it)| Some((at, context.find(&original_id(&it.object)?)?))).collect();
    if originals.is_empty() {
        return (rendering, Vec::new());
    }
    let nodes: Vec<_> = originals.iter().map(|(_, original)| &original.node).collect();
    let objects: Vec<_> =
        rendering.objects.iter().map(|it| (&it.object.node, it.policy.force.map(|it| it.span))).collect();
    let key = (COPY_FROM, nodes, objects, &rendering.unseen);
    let filled = context.memoised(key, &context.options.revision.files, |_| {
        let mut filled = Rendering::clone(&rendering);
        for (position, original) in &originals {
            let copy = &mut filled.objects[*position].object.node;
            for section in SECTIONS {
                copy.remove(section);
                original.node.get(section).inspect(|data| copy.set(&[section], (*data).clone()));
            }
        }
        filled
    });
    let input = |(_, original): &(usize, &Object)| {
        RenderInput::new(
            eco_format!("the data of {}", original.id()),
            SECTIONS.iter().find_map(|section| original.node.get(section)).cloned(),
        )
    };
    (filled, originals.iter().map(input).collect())
}
