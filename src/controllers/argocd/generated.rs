//! From a set's template and one set of parameters to an Application.

use ecow::eco_format;

use super::parameters::{NodeTemplate, Parameters, Templater};
use super::{APPLICATION, FINALIZER, is_zero, patch, placeholder};
use crate::controllers::template::TemplateError;
use crate::manifest::{self, Fault, Node, Object, Origin};

/// `mergeGeneratorTemplate`: the generator's template over the set's. Its empty fields count as absent.
pub fn template(set: &Node, generator: Option<&Node>) -> Node {
    fn without_zeros(node: &Node) -> Node {
        let fields = node.fields().iter().filter(|field| !is_zero(&field.node));
        let fields = fields.map(|field| (field.key.clone(), without_zeros(&field.node)));
        if node.is_map() { Node::map(fields, node.span) } else { node.clone() }
    }
    let mut template = set.at("spec.template").cloned().unwrap_or_else(|| Node::empty_map(set.span));
    generator.and_then(|it| it.at("template")).inspect(|own| patch(&mut template, &without_zeros(own)));
    template
}

pub fn application(
    set: &Object,
    template: &NodeTemplate,
    parameters: &Parameters,
    templater: &Templater,
) -> Result<Object, TemplateError> {
    let (mut node, template) = (templater.fill(template, parameters)?, template.node);
    let text = |text: &str| Node::string(text, template.span);
    let preserves = set.node.flag_at("spec.syncPolicy.preserveResourcesOnDeletion");
    if !preserves && node.items_at("metadata.finalizers").is_empty() {
        node.set(&["metadata", "finalizers"], Node::seq([text(FINALIZER)], template.span));
    }
    if let Some(holder) = set.node.at("spec.templatePatch") {
        let filled = Node { span: holder.span, ..templater.fill(&NodeTemplate::of(holder), parameters)? };
        let documents = manifest::parse_embedded(&filled)?;
        documents.first().inspect(|with| apply_patch(&mut node, &Node::clone(with).into_yaml_1_1()));
    }
    node.set(&["apiVersion"], text("argoproj.io/v1alpha1"));
    node.set(&["kind"], text(APPLICATION));
    node.set(&["metadata", "namespace"], Node::string(set.namespace(), set.node.span_at("metadata.namespace")));
    // A listed cluster is the same stand-in whether the template gives its name or its server.
    let is_listed = |name: &&Node| parameters.listed_cluster.as_deref() == Some(name.text());
    if let Some(name) = node.at("spec.destination.name").filter(is_listed) {
        node.set(&["spec", "destination", "name"], Node::string(placeholder(name.text()), name.span));
    }

    let mut object = Object::new(node);
    let name_span = template.span_at("metadata.name");
    // The API server refuses such a name, and the controller gives up before it deletes anything.
    if object.name().contains("{{") || object.name().contains('<') {
        let message = eco_format!("`{}` is no name for an Application; is a parameter misspelt?", object.name());
        return Err(Fault::new(name_span, message).into());
    }
    let provenance = &mut object.provenance;
    provenance.origin = Origin::Template;
    provenance.document = parameters.origins[0];
    provenance.included_by = parameters.origins.iter().copied().collect();
    provenance.named_by.push(name_span);
    Ok(object)
}

/// `applyTemplatePatch`: a strategic merge, in which only the finalizers merge as a list. It keeps the project.
fn apply_patch(node: &mut Node, with: &Node) {
    let (project, finalizers) = (node.at("spec.project").cloned(), node.items_at("metadata.finalizers").to_vec());
    patch(node, with);
    if let Some(added) = with.at("metadata.finalizers") {
        let kept = finalizers.into_iter().filter(|it| !added.items().contains(it));
        node.set(&["metadata", "finalizers"], Node::seq(added.items().iter().cloned().chain(kept), added.span));
    }
    project.into_iter().for_each(|project| node.set(&["spec", "project"], project));
}
