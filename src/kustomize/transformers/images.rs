//! `images`.

use crate::go_regex::Regex;
use crate::kustomize::accumulator::ResAccumulator;
use crate::kustomize::field_spec::{FieldSpec, Leaf};
use crate::kustomize::usage::{EDIT_STEPS, REGEX_STEPS};
use crate::kustomize::{Result, edit, pattern};
use crate::manifest::Node;

/// The search for containers copies nothing, so a step covers this many bytes of an object.
const SEARCH_BYTES: usize = 48;
const TAG_AND_DIGEST: &str = r"(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?$";

struct Update<'a> {
    entry: &'a Node,
    name: &'a str,
    /// Only for a name that is more than plain text. A bad one fails when it meets an image.
    regex: Option<Result<Regex>>,
}

/// kustomize runs its `LegacyFilter`, which finds containers at any depth, and then `specs`. So a `tagSuffix` may be
/// added twice.
pub fn update(entry: &Node, specs: &[FieldSpec], acc: &mut ResAccumulator) -> Result {
    let name = entry.text_at("name");
    let compile = || pattern::compile(&format!("^{name}{TAG_AND_DIGEST}"), entry.span_at("name"));
    let update = Update { entry, name, regex: (!pattern::is_plain(name)).then(compile) };
    let mut steps = if update.regex.is_some() { REGEX_STEPS } else { 0 };
    for resource in acc.since(0).filter(|resource| resource.id.kind != "CustomResourceDefinition") {
        steps += resource.size / SEARCH_BYTES + EDIT_STEPS / 4 * specs.len();
        resource.rewrite(|node| update.containers_below(node))?;
        specs.iter().try_for_each(|spec| resource.apply(spec, Leaf::Existing, &mut |image| update.image(image)))?;
    }
    acc.usage.spend(steps, entry.span)
}

impl Update<'_> {
    fn containers_below(&self, node: &Node) -> Result<Option<Node>> {
        edit::children(node, |key, child| {
            let changed = self.containers_below(child)?;
            if !matches!(key, "containers" | "initContainers") || !child.is_seq() {
                return Ok(changed);
            }
            Ok(edit::children(changed.as_ref().unwrap_or(child), |_, item| self.container(item))?.or(changed))
        })
    }

    fn container(&self, container: &Node) -> Result<Option<Node>> {
        if !container.is_map() && !container.is_null() {
            bail!(container.span, "`images` takes this for a container, which must be a mapping");
        }
        edit::children(container, |key, value| if key == "image" { self.image(value) } else { Ok(None) })
    }

    fn image(&self, image: &Node) -> Result<Option<Node>> {
        if image.as_scalar().is_none() {
            bail!(image.span, "`images` takes this for an image, which must be a string");
        }
        if !self.matches(edit::raw_text(image))? {
            return Ok(None);
        }
        let (name, tag, digest) = split(edit::raw_text(image));
        let [new_name, new_tag, new_digest, suffix] =
            ["newName", "newTag", "digest", "tagSuffix"].map(|key| self.entry.text_at(key));
        let (tag, digest) = match (new_tag, new_digest, suffix) {
            ("", "", "") => (tag.into(), digest),
            ("", "", _) => ([tag, suffix].concat(), ""),
            _ => (new_tag.into(), new_digest),
        };
        let mut text = String::from(if new_name.is_empty() { name } else { new_name });
        text.extend([[":", &tag], ["@", digest]].into_iter().filter(|[_, part]| !part.is_empty()).flatten());
        Ok(Some(edit::over(image, edit::untyped(text, self.entry.span))))
    }

    fn matches(&self, image: &str) -> Result<bool> {
        if let Some(regex) = &self.regex {
            return regex.as_ref().map(|regex| regex.is_match(image)).map_err(Clone::clone);
        }
        let is_word = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "_.{}-".contains(c));
        Ok(pattern::strip_plain(image, self.name).is_some_and(|rest| {
            let (tag, digest) = rest.split_once("@sha256:").unwrap_or((rest, ""));
            is_word(digest) && (tag.is_empty() || tag.strip_prefix(':').is_some_and(is_word))
        }))
    }
}

/// Name, tag and digest. A colon before the first slash is a registry's port.
fn split(image: &str) -> (&str, &str, &str) {
    let path = image.find('/').unwrap_or(0);
    let cut = |text: &'_ str, mark| text[path..].find(mark).map(|at| path + at);
    let (named, digest) = cut(image, '@').map_or((image, ""), |at| (&image[..at], &image[at + 1..]));
    let (name, tag) = cut(named, ':').map_or((named, ""), |at| (&named[..at], &named[at + 1..]));
    (name, tag, digest)
}
