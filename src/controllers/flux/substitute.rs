//! `postBuild`: substitutes variables into built objects, as Flux's `SubstituteVariables` does.

use std::ops::Range;

use ecow::{EcoString, eco_format};

use super::envsubst::{self, Binding, Expansion};
use super::marks;
use super::variables::{Variable, Variables};
use crate::kustomize::{InputKind, Reason, Unseen};
use crate::limits;
use crate::manifest::{self, Fault, Node, Object, ObjectId, ScalarKind, Span};
use crate::render::{Secrets, scope};

pub struct Substitution<'a> {
    variables: &'a Variables,
    pub grown_by: usize,
    noted_secrets: foldhash::HashSet<&'a EcoString>,
    pub unresolved: Vec<(ObjectId, Fault)>,
    pub unseen: Vec<Unseen>,
    pub secrets: Secrets,
}

/// A variable that an expression used, and whether that expression has a default.
type Use = (EcoString, bool);

impl<'a> Substitution<'a> {
    pub fn new(variables: &'a Variables) -> Self {
        let (noted_secrets, secrets) = Default::default();
        Self { variables, grown_by: 0, noted_secrets, unresolved: Vec::new(), unseen: Vec::new(), secrets }
    }

    pub fn apply(&mut self, object: &mut Object) -> Result<(), Fault> {
        if marks::is_exempt_from_substitution(object) {
            return Ok(());
        }
        // A variable of unknown value leaves the text as it is, but one in a name must still be noted.
        let is_named_by_one = || object.name().contains('$') || object.namespace().contains('$');
        let node = self.node(&object.node)?.or_else(|| is_named_by_one().then(|| object.node.clone()));
        let Some(node) = node else { return Ok(()) };
        let written = std::mem::replace(&mut object.node, node);
        if object.kind() == "Secret" {
            self.note_inputs(&written)?;
        }
        for field in ["metadata.name", "metadata.namespace"].into_iter().filter_map(|path| written.at(path)) {
            let (text, uses) = self.text(field.text(), field.span)?;
            for (name, has_default) in uses {
                // Reports print names on their own, so one with a value too short to search for is masked whole.
                let is_short = |it: &Variable| (1..Secrets::MIN_MATCHED_LENGTH).contains(&it.value.len());
                if self.variables.values.get(&name).is_some_and(|it| it.is_secret && is_short(it)) {
                    self.secrets.values.push(text.as_str().into());
                }
                self.note_identity(object, &name, has_default, field.span);
            }
        }
        Ok(())
    }

    /// Marks the variables that fill a Secret's data.
    fn note_inputs(&mut self, secret: &Node) -> Result<(), Fault> {
        for field in ["data", "stringData"].into_iter().flat_map(|section| secret.fields_at(section)) {
            for (name, _) in self.text(field.node.text(), field.node.span)?.1 {
                let Some(variable) = self.variables.values.get(&name) else { continue };
                let value = Node::string(variable.value.clone(), variable.span.unwrap_or(field.node.span));
                self.secrets.inputs.push(Node::map([(name, value)], field.node.span));
            }
        }
        Ok(())
    }

    /// For a variable in the object's name or namespace: records its line, or that its value is unseen or unset.
    fn note_identity(&mut self, object: &mut Object, name: &EcoString, has_default: bool, span: Span) {
        let variable = self.variables.values.get(name);
        object.provenance.named_by.extend(variable.and_then(|variable| variable.span));
        let unseen =
            |version: &str, reason, span| Unseen::new(InputKind::Variable, name.clone(), version, reason, span);
        match variable {
            _ if self.unseen.iter().any(|unseen| unseen.name == *name) => {}
            Some(it) if it.is_encrypted => {
                self.unseen.push(unseen(&it.value, Reason::Encrypted, it.span.unwrap_or(span)))
            }
            Some(_) => {}
            None if self.variables.is_incomplete() => {
                // Another source may give it another value.
                let sources = Vec::from_iter(self.variables.unknown_sources.iter().map(ToString::to_string));
                self.unseen.push(unseen(&sources.join(" "), Reason::ClusterVariable, span));
            }
            None if has_default => {}
            None => {
                let fault = Fault::new(span, eco_format!("`{name}` has no value"));
                self.unresolved.push((scope::listed_id(object), fault));
            }
        }
    }

    /// `None` if nothing in it changes, so that it stays shared with other owners.
    fn node(&mut self, node: &Node) -> Result<Option<Node>, Fault> {
        if node.text().contains('$') {
            return self.scalar(node.text(), node.span);
        }
        let mut changed = node.with_children(|_, child| self.node(child))?;
        for (index, field) in node.fields().iter().enumerate().filter(|(_, field)| field.key.contains('$')) {
            if let Some(map) = changed.get_or_insert_with(|| node.clone()).as_map_mut() {
                map.0.make_mut()[index].key = self.text(&field.key, field.node.span)?.0.into();
            }
        }
        Ok(changed)
    }

    /// Flux substitutes in serialised YAML and parses that, so a string that needed no quotes may
    /// come back as any type.
    fn scalar(&mut self, written: &str, span: Span) -> Result<Option<Node>, Fault> {
        let (text, _) = self.text(written, span)?;
        if text == written {
            return Ok(None);
        }
        if manifest::needs_quotes(written) || !manifest::needs_quotes(&text) {
            return Ok(Some(Node::string(text, span)));
        }
        let invalid = |_| Fault::new(span, "this value is not valid YAML once its variables are substituted");
        let documents = manifest::parse(&format!("key: {text}"), span).map_err(invalid)?;
        let node = documents.first().and_then(|document| document.get("key")).cloned().map(Node::into_yaml_1_1);
        // Reading it takes quotes and escapes out of a value, or splits it up.
        if let Some(node) = node.as_ref().filter(|node| node.text() != text) {
            let whole = EcoString::from(text);
            node.visit(&mut |part| self.secrets.derived.push((whole.clone(), part.text().into())));
        }
        Ok(node.map(|node| match node.as_scalar() {
            Some(scalar) if scalar.kind == ScalarKind::String => Node::string(scalar.text.clone(), span),
            _ => node.placed_at(span),
        }))
    }

    fn text(&mut self, written: &str, span: Span) -> Result<(String, Vec<Use>), Fault> {
        let (variables, secrets, noted) = (self.variables, &mut self.secrets, &mut self.noted_secrets);
        let mut uses = Vec::new();
        let expansion = envsubst::substitute(written, &mut |name, has_default| {
            uses.push((name.into(), has_default));
            match variables.values.get(name) {
                Some(variable) if variable.is_encrypted => Binding::Hidden,
                Some(variable) => {
                    if variable.is_secret {
                        secrets.spans.push(span);
                        secrets.values.extend(noted.insert(&variable.value).then(|| variable.value.clone()));
                    }
                    Binding::Known(&variable.value)
                }
                None if variables.is_incomplete() => Binding::Unknown,
                None => Binding::Unset,
            }
        });
        let Expansion { text, reshaped } = expansion.map_err(|message| Fault::new(span, message))?;
        for (name, part) in reshaped {
            let Some(variable) = variables.values.get(name) else { continue };
            self.secrets.derived.push((variable.value.clone(), recognisable(&text, part).into()));
        }
        self.grown_by += text.len().saturating_sub(written.len());
        if self.grown_by > limits::SUBSTITUTED_BYTES {
            let message = eco_format!("variables add more than the limit of {} MiB", limits::SUBSTITUTED_BYTES >> 20);
            return Err(Fault::past_limit(span, message));
        }
        Ok((text, uses))
    }
}

/// That part of `text` or, if it is too short to search for, the word around it.
fn recognisable(text: &str, part: Range<usize>) -> &str {
    const LONGEST_LABEL: usize = 63;
    if part.is_empty() || part.len() >= Secrets::MIN_MATCHED_LENGTH {
        return &text[part];
    }
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
    let before = text[..part.start].bytes().rev().take(LONGEST_LABEL).take_while(is_in_word).count();
    let after = text[part.end..].bytes().take(LONGEST_LABEL).take_while(is_in_word).count();
    &text[part.start - before..part.end + after]
}
