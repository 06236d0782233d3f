//! `generators`, `transformers` and `validators`. The built-in ones are run; no other ever is.

use std::hash::BuildHasher;

use ecow::eco_format;
use foldhash::quality::FixedState;

use super::accumulator::ResAccumulator;
use super::build_metadata::ConfiguredBy;
use super::field_spec::FieldSpec;
use super::loader::Loader;
use super::resource::Resource;
use super::transformers::prefix_suffix::{self, Affix};
use super::transformers::{hash, images, labels, namespace, patches, replacements, replicas, value_add};
use super::unmarshal::Decoder;
use super::{InputKind, Reason, Result, Unseen, charts, edit, generators, go_json};
use crate::manifest::{Node, Object};

/// Runs the built-in plugins among the `configs` that `field` lists, once all are checked. The others are unseen.
pub fn run(loader: &Loader, field: &str, configs: Vec<Resource>, acc: &mut ResAccumulator) -> Result {
    let mut built_in = Vec::new();
    for mut resource in configs {
        resource.normalize()?;
        if resource.id.api_version == "builtin" {
            let mut config = Decoder::PLUGIN.unmarshal(resource.node(), &resource.id.kind)?;
            config.set(&["kind"], Node::string(resource.id.kind.clone(), resource.node().span_at("kind")));
            built_in.push((config, ConfiguredBy::plugin(&resource)));
        } else {
            acc.output.unseen.push(external(loader, &resource)?);
        }
    }
    built_in.iter().try_for_each(|(config, by)| match field {
        "generators" => {
            generate(loader, config, acc)?.into_iter().try_for_each(|it| generators::add(it, config, by, acc))
        }
        "transformers" => transform(loader, config, acc).map(|()| by.sign_transformed(acc.since(0))),
        _ => validate(loader, config, acc),
    })
}

fn generate(loader: &Loader, config: &Node, acc: &mut ResAccumulator) -> Result<Vec<Resource>> {
    Ok(match config.text_at("kind") {
        "ConfigMapGenerator" => vec![generators::make(loader, "ConfigMap", config, config, acc)?],
        "SecretGenerator" => vec![generators::make(loader, "Secret", config, config, acc)?],
        "IAMPolicyGenerator" => vec![service_account(config)?],
        "HelmChartInflationGenerator" => charts::inflate(loader, config, config, acc)?,
        kind => bail!(config.span_at("kind"), "kustomize has no built-in generator {kind}"),
    })
}

/// A validator is a transformer that may add the label `validated-by` and nothing else.
fn validate(loader: &Loader, config: &Node, acc: &mut ResAccumulator) -> Result {
    let fingerprint = |(_, resource): (usize, &Resource)| {
        let mut node = resource.node().clone();
        edit::flatten_metadata(&mut node, "labels", |key| key != "validated-by");
        // Hashing covers positions, and kustomize too counts writing the same value as a change.
        (FixedState::default().hash_one(node), resource.build.clone())
    };
    let before = Vec::from_iter(acc.iter().map(fingerprint));
    transform(loader, config, acc)?;
    if acc.iter().map(fingerprint).ne(before) {
        bail!(config.span, "a validator may not change the objects");
    }
    Ok(())
}

fn external(loader: &Loader, config: &Resource) -> Result<Unseen> {
    let (id, provenance) = (&config.id, &config.object.provenance);
    if !loader.options.plugins {
        bail!(provenance.document, "{} is an external plugin, and kustomize runs without them", id.kind);
    }
    let version = go_json::short_hex(go_json::digest(config.node()));
    let (kind, included_by) = (InputKind::KustomizePlugin, provenance.included_by.to_vec());
    Ok(Unseen { included_by, ..Unseen::new(kind, id.to_string(), &version, Reason::Program, provenance.document) })
}

fn transform(loader: &Loader, config: &Node, acc: &mut ResAccumulator) -> Result {
    let specs = &FieldSpec::list(config.items_at("fieldSpecs"));
    let nothing = Node::null(config.span);
    let field = |path| config.at(path).unwrap_or(&nothing);
    match config.text_at("kind") {
        "AnnotationsTransformer" => labels::add(field("annotations"), specs, acc),
        "LabelTransformer" => labels::add(field("labels"), specs, acc),
        "HashTransformer" => hash::append(acc, loader.generator_cache, config.span),
        "ImageTagTransformer" => images::update(field("imageTag"), specs, acc),
        "NamespaceTransformer" => {
            namespace::set(&namespace::Settings::from_plugin(config, field("metadata.namespace"))?, specs, acc)
        }
        "PatchTransformer" => patches::apply(loader, config, acc),
        "PatchJson6902Transformer" => patches::apply_json(loader, config, "jsonOp", acc),
        "PatchStrategicMergeTransformer" => {
            let paths = Node { span: config.span, ..field("paths").clone() };
            patches::apply_merges(loader, &paths, config.filled_at("patches"), acc)
        }
        "PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer" => {
            if config.at("fieldSpecs").is_none() {
                bail!(config.span, "this transformer needs `fieldSpecs`, such as `- path: metadata/name`");
            }
            let affixes = [(Affix::Prefix, "Prefix", "prefix"), (Affix::Suffix, "Suffix", "suffix")];
            let mut wanted = affixes.into_iter().filter(|(_, word, _)| config.text_at("kind").contains(word));
            wanted.try_for_each(|(affix, _, key)| prefix_suffix::add(affix, field(key), specs, acc))
        }
        "ReplacementTransformer" => replacements::apply(loader, config.items_at("replacements"), acc),
        "ReplicaCountTransformer" => replicas::set(field("replica"), specs, acc),
        "ValueAddTransformer" => value_add::apply(loader, config, acc),
        kind => Err(fault!(config.span_at("kind"), "kustomize has no built-in transformer {kind}")),
    }
}

/// `IAMPolicyGenerator`: a ServiceAccount that is bound to one of Google Cloud's.
fn service_account(config: &Node) -> Result<Resource> {
    if config.text_at("cloud") != "gke" {
        bail!(config.span_at("cloud"), "`cloud` must be gke");
    }
    let (name, project) = (config.text_at("serviceAccount.name"), config.text_at("serviceAccount.projectId"));
    let string = |text: &str| edit::string(text, config.span);
    let mut node = Node::map([("apiVersion", string("v1")), ("kind", string("ServiceAccount"))], config.span);
    let account = string(&eco_format!("{name}@{project}.iam.gserviceaccount.com"));
    node.set(&["metadata", "annotations", "iam.gke.io/gcp-service-account"], account);
    for key in ["name", "namespace"] {
        if let Some(value) = config.at("kubernetesService").and_then(|service| service.filled_at(key)) {
            node.set(&["metadata", key], value.clone());
        }
    }
    Ok(Resource::new(Object::new(node)))
}
