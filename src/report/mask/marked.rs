//! What the renderers marked: the values that they took from a Secret or put into one, and what they made of those.

use ecow::EcoString;
use regex::regex;

use super::credential::{self, names_a_secret};
use super::matcher::{SecretMatcher, found};
use super::position::Role;
use crate::manifest::FilePath;
use crate::render::{Outcome, Rendering, Secrets, data};
use crate::report::prelude::*;

const SHORTEST_DISTINCTIVE: usize = 6;
/// What quoting, or indenting, does not leave as it is.
const ESCAPED: [char; 7] = ['"', '\'', '\\', '<', '>', '&', '\n'];
const PADDING: [char; 3] = [' ', '"', '\''];

/// The values that left a Secret, to hide wherever they turn up, and apart from them those that manifests spell out in
/// a name. A user name such as `postgres` is no secret there, and hiding it would garble the report and give it away.
pub fn from_secrets(owners: &[Arc<Owner>]) -> (SecretMatcher, HashSet<EcoString>) {
    let values = distinct(renderings(owners).flat_map(taken_values));
    let written = renderings(owners).flat_map(|it| &it.objects).map(|it| &it.object.provenance);
    let names = written.filter(|it| !it.origin.is_templated()).map(|it| &it.written_name);
    let names = Vec::from_iter(names.chain(owners.iter().map(|it| &it.root)).take_while(|_| !values.is_empty()));
    let mut spelt_out = HashSet::default();
    let values = with_forms(values, owners, |values| {
        spelt_out.extend(found(values, &names).into_iter().map(EcoString::from));
        values.retain(|value| !spelt_out.contains(*value));
    });
    (values, spelt_out)
}

/// The values and variables that went into a Secret. A chart may put its whole configuration there, so most are hidden
/// only where values stand.
#[derive(Default)]
pub struct IntoSecrets {
    texts: HashSet<EcoString>,
    /// Their keys in each file, which also find the value of a revision that does not render.
    keys: HashMap<FilePath, HashSet<EcoString>>,
    /// Those that cannot turn up by chance, to be hidden in any field or line.
    pub distinctive: SecretMatcher,
    /// The ConfigMaps that owners take values or variables from, by their names as written.
    pub sources: HashMap<EcoString, Role>,
    /// The files with the settings of owners that fail to build, any of whose values may be meant for a Secret.
    pub of_failed_owners: HashSet<FilePath>,
}

impl IntoSecrets {
    pub fn new(owners: &[Arc<Owner>]) -> Self {
        let (mut inputs, mut distinctive) = (Self::default(), Vec::new());
        for rendering in renderings(owners).filter(|it| !it.secrets.inputs.is_empty()) {
            let mut given = Vec::new();
            rendering.secrets.inputs.iter().for_each(|node| scalars("", node, &mut given));
            let in_secrets = put_into_secrets(rendering, given.clone());
            // A credential may go into a script, and a default that is overridden is one all the same.
            let keys: HashSet<_> = in_secrets.iter().map(|(key, _)| *key).filter(|key| !key.is_empty()).collect();
            let is_credential = |(key, text): &(&str, &str)| {
                let is_replaced = || keys.contains(key) && !credential::is_public(key);
                (credential::is_one("", key, text) || is_replaced()) && is_distinctive(key, text) && !is_a_name(text)
            };
            let texts = given.iter().map(|(key, node)| (*key, node.text()));
            distinctive.extend(texts.filter(is_credential).map(|(_, text)| text));
            for (key, node) in in_secrets {
                inputs.keys.entry(node.span.file).or_default().insert(key.into());
                inputs.texts.extend(Some(node.text()).filter(is_long_enough).map(Into::into));
                distinctive.extend(is_distinctive(key, node.text()).then_some(node.text()));
            }
        }
        inputs.distinctive = with_forms(distinct(distinctive), owners, |_| ());
        for owner in owners {
            let role = if owner.manifest.node.at("spec.valuesFrom").is_some() { Role::Value } else { Role::Variable };
            let config_maps = owner.needs().into_iter().filter(|id| id.kind == "ConfigMap");
            inputs.sources.extend(config_maps.map(|id| (id.name, role)));
            if matches!(owner.rendering.outcome, Outcome::Failed(_)) {
                let objects = owner.looked_up().chain([&owner.manifest]).map(|it| &it.node);
                let settings = objects.chain(owner.render_inputs.iter().flat_map(|it| &it.node));
                settings.for_each(|it| it.visit(&mut |node| _ = inputs.of_failed_owners.insert(node.span.file)));
            }
        }
        for applied in renderings(owners).flat_map(|it| it.of_kind("ConfigMap")) {
            let role = inputs.sources.get(&applied.id.name).copied();
            inputs.sources.extend(role.map(|role| (applied.object.provenance.written_name.clone(), role)));
        }
        inputs
    }

    /// Whether a scalar is one of them. Outside values and variables, it must be in the same file.
    pub fn contains(&self, role: Role, file: FilePath, key: &str, text: &str) -> bool {
        let (keys, is_known) = (self.keys.get(&file), self.texts.contains(text));
        match role {
            Role::Variable | Role::Value => is_known || keys.is_some_and(|keys| keys.contains(key)),
            _ => is_known && keys.is_some(),
        }
    }
}

/// Those of the scalars `given` to a rendering, each with its key, that are in one of its Secrets.
fn put_into_secrets<'a>(rendering: &Rendering, mut given: Vec<(&'a str, &'a Node)>) -> Vec<(&'a str, &'a Node)> {
    let secrets = || rendering.of_kind("Secret").iter().map(|it| &it.object);
    let encoded = secrets().flat_map(|it| it.node.fields_at("data")).map(|it| EcoString::from(it.node.text()));
    let mut held = Vec::from_iter(encoded.chain(secrets().flat_map(data::entries).filter_map(|it| it.value)));
    if held.is_empty() {
        return Vec::new();
    }
    // What a form in a Secret was made of is in that Secret too.
    let mut derived =
        Vec::from_iter(rendering.secrets.derived.iter().filter(|(_, form)| is_long_enough(&form.as_str())));
    let mut searched = 0;
    while searched < held.len() {
        let inside = found(&Vec::from_iter(derived.iter().map(|(_, form)| form.as_str())), &held[searched..]);
        searched = held.len();
        held.extend(derived.extract_if(.., |(_, form)| inside.contains(form.as_str())).map(|(value, _)| value.clone()));
    }

    let parts = distinct(given.iter().map(|(_, node)| unescaped_part(node.text())).filter(is_long_enough));
    // Reports print names anyway.
    let names = Vec::from_iter(rendering.objects.iter().flat_map(|it| [&it.id.name, &it.id.namespace]));
    let (long, spelt_out) = (found(&parts, &held), found(&parts, &names));
    // A short one must be a whole value, or stand after its own key.
    let lines = held.iter().flat_map(|text| text.split(['\n', ',', ';', '&', '{', '}']));
    let pairs = lines.filter_map(|line| line.split_once([':', '=']));
    let pairs = pairs.map(|(key, text)| (key.trim_matches(PADDING), text.trim_matches(PADDING)));
    let pairs: HashSet<_> = pairs.chain(held.iter().map(|text| ("", text.as_str()))).collect();
    given.retain(|(key, node)| match unescaped_part(node.text()) {
        part if is_long_enough(&part) => long.contains(part) && !spelt_out.contains(part),
        short => pairs.contains(&(key, short)) || pairs.contains(&("", short)),
    });
    given
}

fn scalars<'a>(key: &'a str, node: &'a Node, found: &mut Vec<(&'a str, &'a Node)>) {
    found.extend((!node.text().is_empty() && node.as_bool().is_none()).then_some((key, node)));
    node.items().iter().for_each(|item| scalars(key, item, found));
    node.fields().iter().for_each(|field| scalars(&field.key, &field.node, found));
}

fn is_long_enough(text: &&str) -> bool {
    text.len() >= Secrets::MIN_MATCHED_LENGTH
}

/// The longest part that reads the same once a template has quoted or indented it.
fn unescaped_part(text: &str) -> &str {
    let longest = text.split(ESCAPED).map(str::trim).max_by_key(|part| part.len());
    longest.filter(|part| part.len() >= SHORTEST_DISTINCTIVE).unwrap_or(text)
}

/// It is no word, number or address, which other objects may hold for reasons of their own.
fn is_distinctive(key: &str, text: &str) -> bool {
    let is_words = text.chars().all(|it| it.is_ascii_lowercase() || "-_".contains(it));
    let is_mixed = text.contains(char::is_alphabetic) && text.contains(char::is_numeric);
    let is_opaque = is_mixed && !text.contains(['-', '.', '/', ':', ' ']);
    let is_filler = text.trim_start_matches('0').len() < SHORTEST_DISTINCTIVE;
    !is_filler && !text.contains('\n') && !is_words && (is_opaque || names_a_secret(key))
}

/// It reads like the name of a file, an object or a variable: a number, or several words in one case.
fn is_a_name(text: &str) -> bool {
    regex!("^([0-9]*|[a-z]*([0-9]*[-_./][a-z]*)+[0-9]*|[A-Z]+([0-9]*_[A-Z]*)*)$").is_match(text)
}

/// Adds what templates made of the values, such as their base64, and what other owners made of that in turn.
/// `sift` may drop values before each round.
fn with_forms<'a>(
    mut values: Vec<&'a str>,
    owners: &'a [Arc<Owner>],
    mut sift: impl FnMut(&mut Vec<&'a str>),
) -> SecretMatcher {
    let mut derived =
        distinct(renderings(owners).take_while(|_| !values.is_empty()).flat_map(|it| &it.secrets.derived));
    loop {
        sift(&mut values);
        let (matcher, known) = (SecretMatcher::new(&values), values.len());
        let secret_forms = derived.extract_if(.., |(value, _)| matcher.matches(value).next().is_some());
        values = distinct(values.into_iter().chain(secret_forms.flat_map(|(_, form)| quotable_parts(form))));
        if values.len() == known {
            return matcher;
        }
    }
}

/// Each once, since owners and revisions share them.
fn renderings(owners: &[Arc<Owner>]) -> impl Iterator<Item = &Rendering> {
    let mut seen = HashSet::default();
    let all = owners.iter().flat_map(|owner| [&*owner.rendering, &*owner.inventory]);
    all.filter(move |rendering| seen.insert(std::ptr::from_ref(*rendering)))
}

pub fn taken_values(rendering: &Rendering) -> impl Iterator<Item = &str> {
    rendering.secrets.values.iter().flat_map(|value| quotable_parts(value))
}

/// A source line or a message holds no more than one line, and a path is quoted without `./` or a last slash.
fn quotable_parts(value: &str) -> impl Iterator<Item = &str> {
    let parts = value.lines().map(str::trim).flat_map(|line| {
        let as_path = line.trim_start_matches(['.', '/']).trim_end_matches('/');
        std::iter::once(line).chain((as_path != line && line.contains('/')).then_some(as_path))
    });
    let unescaped = value.split(ESCAPED).map(str::trim).filter(|part| part.len() >= SHORTEST_DISTINCTIVE);
    parts.filter(is_long_enough).chain(unescaped)
}
