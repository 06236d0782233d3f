//! `generators`, `transformers` and `validators`. The built-in ones are run; no other ever is.

use std::hash::BuildHasher;

use ecow::eco_format;
use foldhash::quality::FixedState;

use super::build_metadata::{self, Author, Trail};
use super::field_spec::FieldSpec;
use super::gathered::Gathered;
use super::resource::Resource;
use super::shape::{self, Decoder};
use super::site::Site;
use super::transformers::affix::{self, Affix};
use super::transformers::{hash, images, labels, namespace, patches, replacements, replicas, value_add};
use super::{InputKind, Reason, Result, Unseen, charts, edit, gather, generators, go_json};
use crate::manifest::{self, Node, Object};

pub fn generate(site: &Site, kustomization: &Node, gathered: &mut Gathered) -> Result {
    for (config, author) in configs(site, kustomization, "generators", gathered)? {
        match config.text_at("kind") {
            "ConfigMapGenerator" => generators::generate(site, "ConfigMap", &config, None, &author, gathered)?,
            "SecretGenerator" => generators::generate(site, "Secret", &config, None, &author, gathered)?,
            "HelmChartInflationGenerator" => charts::inflate(site, &config, Some(&config), &author, gathered)?,
            "IAMPolicyGenerator" => service_account(&config, &author, gathered)?,
            kind => return Err(fault!(config.span_at("kind"), "kustomize has no built-in generator {kind}")),
        }
    }
    Ok(())
}

pub fn transform(site: &Site, kustomization: &Node, gathered: &mut Gathered) -> Result {
    for (config, author) in configs(site, kustomization, "transformers", gathered)? {
        run_transformer(site, &config, gathered)?;
        author.sign_transformed(gathered);
    }
    Ok(())
}

/// A validator is a transformer that may add one label and nothing else.
pub fn validate(site: &Site, kustomization: &Node, gathered: &mut Gathered) -> Result {
    let content = |gathered: &Gathered| -> Vec<_> {
        let unlabelled = |(_, resource): (usize, &Resource)| {
            let mut node = resource.node().clone();
            edit::flatten_metadata(&mut node, "labels", |key| key != "validated-by");
            // Hashing covers positions, and kustomize too counts writing the same value as a change.
            (FixedState::default().hash_one(node), resource.past.clone())
        };
        gathered.iter().map(unlabelled).collect()
    };
    for (config, _) in configs(site, kustomization, "validators", gathered)? {
        let before = content(gathered);
        run_transformer(site, &config, gathered)?;
        if content(gathered) != before {
            return Err(fault!(config.span, "a validator may not change the objects"));
        }
    }
    Ok(())
}

/// The settings of the built-in plugins under `field`. Others are noted as unseen.
fn configs(site: &Site, kustomization: &Node, field: &str, gathered: &mut Gathered) -> Result<Vec<(Node, Author)>> {
    let mut listed = Gathered::default();
    (listed.usage, listed.schema) = (gathered.usage, gathered.schema.clone());
    let mut paths = Vec::new();
    for entry in kustomization.items_at(field) {
        let Some(documents) = inline(entry) else {
            paths.push(entry);
            continue;
        };
        for mut resource in gather::read(&documents?)? {
            build_metadata::set_origin(Trail::to_kustomization(site, kustomization).as_ref(), &mut resource);
            listed.push(resource, entry.span)?;
        }
    }
    gather::resources(site, paths.into_iter(), &mut listed)?;
    gathered.usage = listed.usage;
    gathered.unseen.append(&mut listed.unseen);
    gathered.directories.append(&mut listed.directories);
    let mut configs = Vec::new();
    for mut resource in listed.take_resources() {
        resource.settle()?;
        if resource.id.api_version == "builtin" {
            let mut config = Decoder::PLUGIN.conform(resource.node(), &resource.id.kind)?;
            config.set(&["kind"], Node::string(resource.id.kind.clone(), resource.node().span_at("kind")));
            configs.push((config, Author::plugin(&resource)));
        } else {
            note_foreign(site, &resource, gathered)?;
        }
    }
    Ok(configs)
}

/// The documents of an entry that is YAML itself, and not a path.
pub fn inline(entry: &Node) -> Option<Result<manifest::Documents>> {
    let text = entry.text();
    let is_yaml = text.contains('\n') || text.contains(": ") || text.starts_with('{') || text.is_empty();
    is_yaml.then(|| manifest::parse_embedded(entry))
}

fn note_foreign(site: &Site, config: &Resource, gathered: &mut Gathered) -> Result {
    let (id, provenance) = (&config.id, &config.object.provenance);
    if !site.options.plugins {
        return Err(fault!(provenance.document, "{} is an external plugin, and kustomize runs without them", id.kind));
    }
    let version = hash::short_hex(go_json::digest(config.node()));
    let mut unseen =
        Unseen::new(InputKind::KustomizePlugin, id.to_string(), &version, Reason::Program, provenance.document);
    unseen.included_by = provenance.included_by.to_vec();
    gathered.unseen.push(unseen);
    Ok(())
}

fn run_transformer(site: &Site, config: &Node, gathered: &mut Gathered) -> Result {
    let specs = &FieldSpec::list(config.items_at("fieldSpecs"));
    let nothing = Node::null(config.span);
    let field = |path| config.at(path).unwrap_or(&nothing);
    match config.text_at("kind") {
        "AnnotationsTransformer" => labels::add(field("annotations"), specs, gathered),
        "LabelTransformer" => labels::add(field("labels"), specs, gathered),
        "HashTransformer" => hash::append(gathered, &site.kustomize.contents),
        "ImageTagTransformer" => images::update(field("imageTag"), specs, gathered),
        "NamespaceTransformer" => {
            namespace::set(&namespace::Settings::from_plugin(config, field("metadata.namespace"))?, specs, gathered)
        }
        "PatchTransformer" => patches::apply(site, config, gathered),
        "PatchJson6902Transformer" => patches::apply_json(site, config, "jsonOp", gathered),
        "PatchStrategicMergeTransformer" => patches::apply_merges(
            site,
            config.items_at("paths"),
            shape::text_node(config, "patches"),
            config.span,
            gathered,
        ),
        "PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer" => {
            if config.at("fieldSpecs").is_none() {
                return Err(fault!(
                    config.span,
                    "this transformer needs `fieldSpecs`, such as `- path: metadata/name`"
                ));
            }
            let affixes = [(Affix::Prefix, "Prefix", "prefix"), (Affix::Suffix, "Suffix", "suffix")];
            let mut wanted = affixes.into_iter().filter(|(_, word, _)| config.text_at("kind").contains(word));
            wanted.try_for_each(|(affix, _, key)| affix::add(affix, field(key), specs, gathered))
        }
        "ReplacementTransformer" => replacements::apply(site, config.items_at("replacements"), gathered),
        "ReplicaCountTransformer" => replicas::set(field("replica"), specs, gathered),
        "ValueAddTransformer" => value_add::apply(site, config, gathered),
        kind => Err(fault!(config.span_at("kind"), "kustomize has no built-in transformer {kind}")),
    }
}

/// `IAMPolicyGenerator`: a ServiceAccount that is bound to one of Google Cloud's.
fn service_account(config: &Node, author: &Author, gathered: &mut Gathered) -> Result {
    if config.text_at("cloud") != "gke" {
        return Err(fault!(config.span_at("cloud"), "`cloud` must be gke"));
    }
    let (name, project) = (config.text_at("serviceAccount.name"), config.text_at("serviceAccount.projectId"));
    let string = |text: &str| edit::string(text, config.span);
    let mut node = Node::map([("apiVersion", string("v1")), ("kind", string("ServiceAccount"))], config.span);
    let account = string(&eco_format!("{name}@{project}.iam.gserviceaccount.com"));
    node.set(&["metadata", "annotations", "iam.gke.io/gcp-service-account"], account);
    for key in ["name", "namespace"] {
        if let Some(value) = config.at("kubernetesService").and_then(|service| shape::text_node(service, key)) {
            node.set(&["metadata", key], value.clone());
        }
    }
    let mut resource = Resource::new(Object::new(node));
    author.sign_generated(&mut resource);
    generators::create(resource, config.span, gathered)
}
