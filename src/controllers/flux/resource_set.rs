//! Flux Operator's ResourceSet: templates, rendered once for each input (`BuildResourceSet`).

use ecow::{EcoString, eco_format};

use super::kustomization::set_common_metadata;
use super::spec::{RECONCILE, operator_suspension};
use super::{OPERATOR_GROUP, copy_from, spec};
use crate::controllers::selector;
use crate::controllers::template::{Budget, Data, Dialect, Template, TemplateError};
use crate::kustomize::{Build, InputKind, Reason};
use crate::limits;
use crate::manifest::{self, Fault, Node, Object, ObjectId, Origin, Span, Style};
use crate::render::{
    Context, Fingerprint, Force, ForceMode, Guard, ObjectPolicy, Outcome, RenderInput, RenderedOwner, Rendering,
    Tracking,
};

const PROVIDER: &str = "ResourceSetInputProvider";
const PRUNE: &str = "fluxcd.controlplane.io/prune";
const FORCE: &str = "fluxcd.controlplane.io/force";
const RENDER_INPUTS: [&str; 6] =
    ["spec.inputs", "spec.inputsFrom", "spec.inputStrategy", "spec.resources", "spec.resourcesTemplate", "spec.steps"];

/// An object that gives inputs, or the reference to one that the fleet lacks.
#[derive(Hash)]
struct Provider {
    name: EcoString,
    node: Node,
}

pub fn render(manifest: &Object, context: &Context) -> RenderedOwner {
    let node = &manifest.node;
    let providers = providers(manifest, context);
    let rendering =
        context.memoised((node, &providers), &context.options.revision.files, |_| build(manifest, &providers));
    let (rendering, originals) = copy_from::filled(rendering, context);
    let provided = providers
        .iter()
        .map(|Provider { name, node }| RenderInput::new(eco_format!("the inputs of {name}"), node.at("spec").cloned()));
    let mut sync_policy = spec::sync_policy(operator_suspension(manifest), Tracking::ResourceSetLabels);
    sync_policy.lint.may_be_empty = true;
    sync_policy.lint.advice.protection = &[(PRUNE, "disabled")];
    let render_inputs = provided.chain(originals).chain(RenderInput::fields(node, &RENDER_INPUTS)).collect();
    RenderedOwner { sync_policy, render_inputs, rendering, ..RenderedOwner::default() }
}

fn providers(manifest: &Object, context: &Context) -> Vec<Provider> {
    let mut providers = Vec::new();
    for reference in manifest.node.items_at("spec.inputsFrom") {
        let name = reference.text_at("name");
        let id = ObjectId::new(OPERATOR_GROUP, PROVIDER, manifest.namespace(), name);
        let mut found = match reference.at("selector") {
            Some(by) => {
                let all = context.find_all(OPERATOR_GROUP, PROVIDER);
                all.iter().filter(|it| selector::matches(by, it.node.at("metadata.labels"))).cloned().collect()
            }
            None => Vec::from_iter(context.find(&id).cloned()),
        };
        found.retain(|it| it.namespace() == manifest.namespace());
        // A selector that matched at base and matches nothing now has lost its providers. They are not unseen.
        let was_known = || context.live_owner(manifest).is_some_and(|it| it.inventory.unseen.is_empty());
        let is_elsewhere = found.is_empty() && !(name.is_empty() && was_known());
        providers.extend(is_elsewhere.then_some(Provider { name: name.into(), node: reference.clone() }));
        providers.extend(found.into_iter().map(|it| Provider { name: it.name().into(), node: it.node }));
    }
    providers.sort_by_key(|provider| provider.name.clone());
    providers.dedup_by_key(|provider| provider.name.clone());
    providers
}

fn build(manifest: &Object, providers: &[Provider]) -> Rendering {
    let node = &manifest.node;
    let digest = || Fingerprint::of(providers.iter().map(|it| &it.node).chain([node]).filter_map(|it| it.at("spec")));
    let unseen = |it: &&Provider| digest().unseen(InputKind::Input, &it.name, Reason::ClusterParameter, it.node.span);
    let (known, unknown): (Vec<_>, Vec<_>) = providers.iter().partition(|it| it.node.text_at("spec.type") == "Static");
    let mut build = Build { unseen: unknown.iter().map(unseen).collect(), ..Build::default() };
    let mut inputs = match inputs(manifest, &known) {
        Ok(inputs) if unknown.is_empty() || !(inputs.is_empty() || permutes(node)) => inputs,
        Ok(_) => return Rendering { outcome: Outcome::Opaque, unseen: build.unseen, ..Rendering::default() },
        Err(fault) => return Rendering::failed(fault),
    };
    if inputs.is_empty() && node.items_at("spec.inputsFrom").is_empty() {
        inputs.push(Node::empty_map(node.span));
    }
    build.secrets.inputs.clone_from(&inputs);
    let inputs: Vec<_> = inputs.iter().map(|input| (Dialect::ResourceSet.data(input), input.span)).collect();
    let budget = Budget::default();
    for step in node.at("spec").into_iter().chain(node.items_at("spec.steps")) {
        for holder in step.items_at("resources").iter().chain(step.at("resourcesTemplate")) {
            match expand(holder, &inputs, &budget) {
                Ok(mut objects) => build.objects.append(&mut objects),
                Err(error) => return error.into_rendering(digest(), InputKind::Input, "template"),
            }
        }
    }
    build.objects.retain(|object| object.annotation(RECONCILE).is_none_or(|value| value.text() != "disabled"));
    build.objects.iter_mut().for_each(|object| set_common_metadata(object, node));
    // Of two objects with one id, the first stays.
    build.objects.reverse();
    let forced_by = manifest.annotation(FORCE).filter(|value| value.text().eq_ignore_ascii_case("enabled"));
    Rendering::new(build, |object| policy(object, forced_by))
}

fn permutes(node: &Node) -> bool {
    node.text_at("spec.inputStrategy.name") == "Permute"
}

/// The set's own inputs and those of its static providers: one after another, or every combination.
fn inputs(manifest: &Object, providers: &[&Provider]) -> Result<Vec<Node>, Fault> {
    let labelled = |input: &Node, provider: &Node| {
        let mut input = input.clone().into_yaml_1_1();
        for path in ["apiVersion", "kind", "metadata.name", "metadata.namespace"] {
            let value = Node::string(provider.text_at(path), input.span);
            input.set(&["provider", path.trim_start_matches("metadata.")], value);
        }
        input
    };
    // The operator's ids are checksums, of a UID among other things.
    let with_id = |mut input: Node, name: &str| {
        input.set(&["id"], Node::string(eco_format!("${{{name}.id}}"), input.span));
        input
    };
    let own = manifest.node.items_at("spec.inputs").iter().map(|input| labelled(input, &manifest.node));
    let mut groups = vec![(manifest.name(), own.collect::<Vec<_>>())];
    for Provider { name, node } in providers {
        let values = node.at("spec.defaultValues").cloned().unwrap_or_else(|| Node::empty_map(node.span));
        groups.push((name, vec![with_id(labelled(&values, node), name)]));
    }
    // The set itself counts as a provider, so without inputs of its own the product is empty.
    let includes_empty = manifest.node.flag_at("spec.inputStrategy.includeEmptyProviders");
    if permutes(&manifest.node) && includes_empty && groups[0].1.is_empty() {
        return Ok(Vec::new());
    }
    groups.retain(|(_, inputs)| !inputs.is_empty());
    if !permutes(&manifest.node) {
        return Ok(groups.into_iter().flat_map(|(_, inputs)| inputs).collect());
    }
    // A static provider gives one input, so only the first group, the set's own, may have more.
    let count = groups.first().map_or(0, |(_, inputs)| inputs.len());
    if count.saturating_mul(groups.len()) > limits::OWNER_OBJECTS {
        let message = eco_format!("it has more than the limit of {} inputs", limits::OWNER_OBJECTS);
        return Err(Fault::past_limit(manifest.node.span_at("spec.inputs"), message));
    }
    let combination = |position: usize| {
        let key = |name: &str| name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let fields = groups.iter().map(|(name, inputs)| (key(name), inputs[position % inputs.len()].clone()));
        with_id(Node::map(fields, groups[0].1[position].span), &position.to_string())
    };
    Ok((0..count).map(combination).collect())
}

/// `holder` is an entry of `resources`, or the text of a `resourcesTemplate`.
fn expand(holder: &Node, inputs: &[(Data, Span)], budget: &Budget) -> Result<Vec<Object>, TemplateError> {
    let mut source = holder.text().to_owned();
    if holder.is_map() {
        manifest::to_yaml(holder, &mut source);
    }
    let failed = &TemplateError::at(holder.span);
    let template = Template::parse(&source, Dialect::ResourceSet).map_err(failed)?;
    let is_block = holder.as_scalar().is_some_and(|scalar| scalar.style == Style::Block);
    let invalid =
        |it: Fault| Fault { span: holder.span, message: eco_format!("in what it renders, {}", it.message), ..it };
    let mut objects = Vec::new();
    for (input, origin) in inputs {
        let output = template.execute(input, budget).map_err(failed)?;
        budget.steps(10 * output.lines.len()).map_err(failed)?;
        let offset = |line: u32| output.lines.get(line as usize - 1).filter(|_| is_block).map_or(0, |it| it + 1);
        let mut documents = manifest::parse(&output.text, holder.span.at_line(1)).map_err(invalid)?.to_vec();
        for document in &mut documents {
            document.visit_mut(&mut |node| node.span.line = holder.span.line + offset(node.span.line));
            place_like(document, holder);
        }
        for mut object in manifest::objects(&documents).map_err(invalid)? {
            object.provenance.origin = Origin::Template;
            object.provenance.included_by.push(*origin);
            objects.push(object);
        }
    }
    Ok(objects)
}

/// Gives each part of `node` the position that it has in `written`.
fn place_like(node: &mut Node, written: &Node) {
    for field in written.fields() {
        if let Some(child) = node.get_mut(&field.key) {
            child.visit_mut(&mut |node| node.span = field.node.span);
            place_like(child, &field.node);
        }
    }
}

/// The annotation or label `key`, if it has this value.
fn mark<'a>(object: &'a Object, key: &str, value: &str) -> Option<&'a Node> {
    [object.annotation(key), object.label(key)].into_iter().flatten().find(|it| it.text().eq_ignore_ascii_case(value))
}

/// `forced_by` is the set's own `force` annotation.
fn policy(object: &Object, forced_by: Option<&Node>) -> ObjectPolicy {
    let guard = if mark(object, PRUNE, "disabled").is_some() { Guard::Blocked } else { Guard::Open };
    let own = mark(object, FORCE, "enabled");
    ObjectPolicy {
        prune: guard,
        cascade: guard,
        force: own.or(forced_by).map(|it| Force { mode: ForceMode::OnConflict, span: it.span, is_own: own.is_some() }),
        is_disposable: mark(object, PRUNE, "enabled").is_some(),
        ..ObjectPolicy::default()
    }
}
