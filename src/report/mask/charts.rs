//! Which values the rendered charts put into Secrets.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ecow::EcoString;
use foldhash::{HashMap, HashSet};

use super::renderings;
use super::setting::{Setting, names_a_secret};
use super::sought::Sought;
use super::values::{Holds, settings};
use crate::manifest::Node;
use crate::meter::{self, cost};
use crate::render::{Fleet, Owner, Rendering, Secrets, data};

const SHORTEST_DISTINCTIVE: usize = 6;

/// A chart may put a whole configuration into a Secret, so its values are hidden where values stand, and not in
/// all text.
pub struct ChartSecrets {
    /// By [`identity`].
    settings: HashSet<(EcoString, EcoString)>,
    /// Those that cannot turn up by chance, to be hidden in any field or line.
    pub(super) distinctive: Sought,
    /// The names of the ConfigMaps that releases take values from, as applied and as written.
    sources: HashSet<EcoString>,
}

impl ChartSecrets {
    pub fn new<'a>(fleets: impl IntoIterator<Item = &'a Fleet>) -> Self {
        let (mut versions, mut sources) = (HashMap::<_, Vec<&Owner>>::default(), HashSet::default());
        for (fleet, owner) in fleets.into_iter().flat_map(|it| it.owners().iter().map(move |owner| (it, owner))) {
            versions.entry(&owner.key).or_default().push(owner);
            let needs = owner.manifest.node.at("spec.valuesFrom").map(|_| owner.needs()).unwrap_or_default();
            for id in needs.into_iter().filter(|id| id.kind == "ConfigMap") {
                let holders = fleet.holders(&owner.key.home, &id);
                sources.extend(holders.map(|(_, it)| it.object.provenance.written_name.clone()).chain([id.name]));
            }
        }
        let (mut found, mut distinctive) = (HashSet::default(), HashSet::default());
        for versions in versions.values() {
            let Some(made) = Made::by(versions) else { continue };
            let given = versions.iter().flat_map(|owner| {
                let render_inputs =
                    owner.render_inputs.iter().flat_map(|it| &it.node).flat_map(|it| settings(it, Holds::Values));
                render_inputs.chain(settings(&owner.manifest.node, Holds::Fields))
            });
            let secret = made.among(given.collect());
            let all = secret.iter().chain(&made.entries).filter(|it| is_distinctive(it));
            let texts = all.map(|it| &it.text).collect::<Vec<_>>();
            let spelt_out = Sought::new(&texts).found_in(&made.names);
            let texts = texts.into_iter().enumerate().filter(|(index, _)| !spelt_out.contains(index));
            distinctive.extend(texts.flat_map(|(_, text)| [text.clone(), BASE64_STANDARD.encode(text).into()]));
            found.extend(secret.iter().map(identity));
        }
        Self { settings: found, distinctive: Sought::new(&Vec::from_iter(distinctive)), sources }
    }

    pub(super) fn hides(&self, setting: &Setting) -> bool {
        setting.looks_secret() || self.settings.contains(&identity(setting))
    }

    pub(super) fn holds(&self, manifest: &Node) -> Holds {
        let is_source =
            manifest.text_at("kind") == "ConfigMap" && self.sources.contains(manifest.text_at("metadata.name"));
        if is_source { Holds::Entries } else { Holds::Fields }
    }
}

/// A value may be written under another key than the chart reads, but a short one is known only with its key.
fn identity(Setting { key, text, .. }: &Setting) -> (EcoString, EcoString) {
    (if text.len() < Secrets::SHORTEST_SOUGHT { key.clone() } else { EcoString::new() }, text.clone())
}

/// It is no word, number or address, which other objects may hold for reasons of their own.
fn is_distinctive(Setting { key, text, .. }: &Setting) -> bool {
    let is_words = text.chars().all(|it| it.is_ascii_lowercase() || "-_".contains(it));
    let is_mixed = || text.contains(char::is_alphabetic) && text.contains(char::is_numeric);
    let is_opaque = || is_mixed() && !text.contains(['-', '.', '/', ':', ' ']);
    let is_filler = text.trim_start_matches('0').len() < SHORTEST_DISTINCTIVE;
    !is_filler && !text.contains('\n') && !is_words && (names_a_secret(key) || is_opaque())
}

/// The Secrets that some owners' templates make.
pub struct Made<'a> {
    /// Each as it is written, and decoded.
    entries: Vec<Setting>,
    /// The names and namespaces of all that those owners apply, which reports print in any case.
    names: HashSet<&'a EcoString>,
}

impl<'a> Made<'a> {
    /// `None` if they make none.
    pub fn by(owners: &[&'a Owner]) -> Option<Self> {
        let secrets = |rendering: &'a Rendering| {
            rendering.of_kind("Secret").iter().map(|it| &it.object).filter(|it| it.provenance.origin.is_templated())
        };
        let makers = renderings(owners, |rendering| secrets(rendering).next().is_some());
        let mut entries = Vec::new();
        for secret in makers.iter().flat_map(|rendering| secrets(rendering)) {
            let written = secret.node.fields_at("data").iter().map(|it| (&it.key, it.node.text().into()));
            let decoded = data::entries(secret).filter_map(|entry| Some((entry.key, entry.value?)));
            entries.extend(written.chain(decoded).map(|(key, text)| Setting {
                key: key.clone(),
                text,
                ..Setting::default()
            }));
        }
        meter::add(entries.iter().map(|it| cost::EDIT + cost::conversion(it.text.len())).sum());
        let ids = makers.iter().flat_map(|rendering| &rendering.objects).map(|it| &it.id);
        let names = ids.flat_map(|id| [&id.name, &id.namespace]).collect();
        (!entries.is_empty()).then_some(Self { entries, names })
    }

    /// The settings that are in a Secret, and those that have the same keys, as at a revision that does not render.
    pub fn among(&self, mut settings: Vec<Setting>) -> Vec<Setting> {
        let (long, short): (Vec<_>, Vec<_>) = settings.iter().partition(|it| it.text.len() >= Secrets::SHORTEST_SOUGHT);
        let plain = Sought::new(&Vec::from_iter(long.iter().map(|it| unescaped_part(&it.text).to_lowercase())));
        let encoded = Sought::new(&Vec::from_iter(long.iter().map(|it| BASE64_STANDARD.encode(&it.text))));
        let texts: HashSet<_> = self.entries.iter().map(|entry| entry.text.as_str()).collect();
        let spelt_out = plain.found_in(&self.names);
        let found =
            plain.found_in(texts.iter().map(|it| it.to_lowercase())).into_iter().chain(encoded.found_in(&texts));
        let long = found.filter(|index| !spelt_out.contains(index)).map(|index| long[index]);

        // A short one must be a whole value, or stand after its own key.
        let lines = texts.iter().flat_map(|text| text.split(['\n', ',', ';', '&', '{', '}']));
        let pairs = lines.filter_map(|line| line.split_once([':', '=']));
        let bare = |text: &str| EcoString::from(text.trim_matches([' ', '"', '\'']));
        let pairs: HashSet<_> = pairs.map(|(key, text)| (bare(key), bare(text))).collect();
        let short = short.into_iter().filter(|it| texts.contains(it.text.as_str()) || pairs.contains(&identity(it)));

        let path = |it: &Setting| (it.section.clone(), it.key.clone());
        let paths: HashSet<_> = long.chain(short).map(path).collect();
        settings.retain(|it| paths.contains(&path(it)));
        settings
    }
}

/// The longest part that reads the same once a template has quoted it.
fn unescaped_part(text: &str) -> &str {
    let longest = text.split(['"', '\'', '\\', '<', '>', '&']).max_by_key(|part| part.len());
    longest.filter(|part| part.len() >= SHORTEST_DISTINCTIVE && !text.contains('\n')).unwrap_or(text)
}
