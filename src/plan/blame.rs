//! From an object that leaves its owner to the one changed line that causes it.

use std::cell::OnceCell;
use std::sync::Arc;

use ecow::eco_format;

use super::edits::Edits;
use super::removal::{ManifestStatus, Removals};
use super::sides::Sides;
use super::trials::Trials;
use super::{Cause, Edit, Place, Side};
use crate::kustomize::FILE_NAMES;
use crate::manifest::{FilePath, Node, Object, Origin, Span, Style};
use crate::render::InputName;
use crate::render::upgrade::{self, TemplateEdit};
use crate::render::{Applied, Owner, Rendering};
use crate::snapshot::path;

pub struct Blame<'a> {
    pub sides: &'a Sides,
    pub edits: &'a Edits,
    pub removals: Removals<'a>,
    pub trials: Trials<'a>,
}

impl Blame<'_> {
    /// Why `after` does not render what `before` did. The evidence closest to the object comes first.
    /// Calls for the same two owners share `setting`.
    pub fn departure(
        &self,
        before: &Arc<Owner>,
        after: &Owner,
        applied: &Applied,
        successor: Option<&Applied>,
        setting: &OnceCell<Option<Cause>>,
    ) -> Cause {
        let setting = || setting.get_or_init(|| self.setting(before, after)).clone();
        // A pinned owner's lines are those of another revision.
        if let Some(cause) = (before.is_pinned && after.is_pinned).then(setting).flatten() {
            return cause;
        }
        let object = &applied.object;
        let status = self.removals.manifest_status(object);
        let is_removed = matches!(status, ManifestStatus::Removed);
        let moved = || match status {
            ManifestStatus::Moved(span) => Some(Edit::ManifestMoved.at(Place::head(span))),
            _ => None,
        };
        let guess = || {
            (upgrade::template_edit(before, after, object).and_then(|edit| self.template_edit(edit, object, moved)))
                .or_else(setting)
                .or_else(moved)
                .or_else(|| self.unlisting(&object.provenance.included_by, object.provenance.document, false))
                .unwrap_or_else(|| self.changed_input(before, after, Some(object.provenance.document)))
        };
        (self.delete_patch(after, object).map(|(place, _)| Edit::DeletePatch.at(place)))
            .or_else(|| is_removed.then(|| Edit::ManifestRemoved.at(self.removal_place(object))))
            .or_else(|| Some(Edit::Renamed.at(self.renaming(object, &successor?.object)?)))
            .or_else(|| self.exclusion(before, after, object))
            .or_else(|| self.unlisting(&object.provenance.included_by, object.provenance.document, true))
            .unwrap_or_else(|| match guess() {
                cause if matches!(cause.edit, Edit::ManifestMoved | Edit::Unlisted) => cause,
                cause => self.trials.confirm(cause, &after.key, applied),
            })
    }

    /// Whether the diff shows the object going: its manifest is removed, or a delete patch is added.
    pub fn is_expected(&self, object: &Object, after: Option<&Arc<Owner>>) -> bool {
        matches!(self.removals.manifest_status(object), ManifestStatus::Removed)
            || after.is_some_and(|after| matches!(self.delete_patch(after, object), Some((_, true))))
    }

    /// Why an owner as a whole renders something else.
    pub fn owner(&self, before: &Owner, after: &Owner) -> Cause {
        self.setting(before, after).unwrap_or_else(|| self.changed_input(before, after, None))
    }

    /// The changed line in the difference between two values.
    pub fn difference(&self, before: Option<&Node>, after: Option<&Node>) -> Option<Place> {
        let mut differing = Vec::new();
        collect_differences(before, after, &mut differing);
        // Of several edits, a switch is the likeliest to take objects away, and most of all one that is now off.
        for (_, node) in differing.clone().into_iter().filter(|(side, _)| *side == Side::Head) {
            node.visit(&mut |node| differing.extend((node.as_bool() == Some(false)).then_some((Side::Head, node))));
        }
        differing.sort_by_key(|(side, node)| (node.as_bool().is_none(), node.as_bool() != Some(*side == Side::Base)));
        [Edits::first_change, Edits::first_reindent].into_iter().find_map(|first| {
            differing.iter().find_map(|(side, node)| {
                let mut changed = None;
                node.visit(&mut |it| {
                    changed = changed.or_else(|| first(self.edits, *side, it.span.file, lines_of(it)))
                });
                changed
            })
        })
    }

    /// The documents of a deleted file share one cause.
    fn removal_place(&self, object: &Object) -> Place {
        let document = object.provenance.document;
        let is_file_kept = self.edits.files(Side::Head).is_file(document.file.as_str());
        let first = || self.edits.first_change(Side::Base, document.file, 1..u32::MAX);
        (!is_file_kept).then(first).flatten().unwrap_or(Place::base(document))
    }

    /// The edit that aims a delete patch at the object, and whether it shows the patch itself.
    fn delete_patch(&self, after: &Owner, object: &Object) -> Option<(Place, bool)> {
        delete_patches(&after.inventory, object).find_map(|(deleted, patch)| {
            // A diff may take the directive of a new patch for that of its old neighbour.
            let around = patch.line.saturating_sub(PATCH_LINES).max(1)..patch.line + PATCH_LINES;
            let written = Some(Place::head(*patch)).filter(|place| self.edits.is_changed(*place));
            let written = written.or_else(|| self.edits.first_change(Side::Head, patch.file, around));
            written.map(|place| (place, true)).or_else(|| {
                let mut entries = deleted.provenance.included_by.iter().copied().map(Place::head);
                let listed = entries.find(|entry| self.edits.is_gone(*entry))?;
                Some((listed, self.edits.line(listed).contains(path::file_name(patch.file.as_str()))))
            })
        })
    }

    fn renaming(&self, old: &Object, new: &Object) -> Option<Place> {
        let at_head = new.provenance.named_by.iter().rev().copied().map(Place::head);
        let at_base = old.provenance.named_by.iter().rev().copied().map(Place::base);
        // In a file that is new as a whole, every line is changed and none stands out.
        let is_edited = |place: &Place| self.edits.counterpart(place.side, place.span.file.as_str()).is_some();
        let mut changed = at_head.chain(at_base).filter(|place| self.edits.is_gone(*place));
        changed.clone().find(is_edited).or_else(|| changed.next())
    }

    fn template_edit(&self, edit: TemplateEdit, object: &Object, moved: impl Fn() -> Option<Cause>) -> Option<Cause> {
        match edit {
            TemplateEdit::Value(path, [before, after], section) => {
                let edit = Edit::Setting(eco_format!("the value `{path}`"));
                // A section that is written twice hides the first.
                let in_section = || Some(Place::head(section)).filter(|place| self.edits.is_changed(*place));
                let written = self.difference(before.as_ref(), after.as_ref()).or_else(in_section);
                written.map(|place| Cause { place, edit }).or_else(|| self.new_package(object))
            }
            TemplateEdit::Files(files) => {
                let edited = || files.iter().find_map(|file| self.edits.first_change_in(file.as_str()));
                moved().or_else(|| self.new_package(object)).or_else(|| Some(Edit::Other.at(edited()?)))
            }
        }
    }

    /// The line that brings in the object's archive, if the change edits it.
    fn new_package(&self, object: &Object) -> Option<Cause> {
        let line = Place::base(object.provenance.document);
        let hunk = self.edits.hunk(line).filter(|_| object.provenance.origin == Origin::Packaged)?;
        let file = self.edits.counterpart(Side::Base, line.span.file.as_str())?;
        let place = self.edits.first_change(Side::Head, FilePath::new(file), hunk.other).unwrap_or(line);
        Some(Cause { place, edit: Edit::Setting("the chart's version".into()) })
    }

    /// An ignore file hides the manifest, or a kustomization on the way to it.
    fn exclusion(&self, before: &Owner, after: &Owner, object: &Object) -> Option<Cause> {
        let mut files = std::iter::once(&object.provenance.document).chain(&object.provenance.included_by);
        let rule = files.find_map(|span| after.exclusion_of(span.file.as_str(), before))?;
        let place = Some(Place::head(rule)).filter(|place| self.edits.is_changed(*place));
        Some(Cause { place: place.or_else(|| self.edits.first_change_in(rule.file.as_str()))?, edit: Edit::Ignored })
    }

    /// One of the entries through which something came into the build is gone.
    pub fn unlisting(&self, entries: &[Span], document: Span, in_a_kept_file: bool) -> Option<Cause> {
        let is_kept = |entry: &Span| self.edits.counterpart(Side::Base, entry.file.as_str()).is_some();
        // A file that is listed automatically stands for its own entry.
        let entries = entries.iter().filter(|entry| **entry != document.at_line(1));
        let entry = entries
            .filter(|entry| self.edits.is_gone(Place::base(**entry)))
            .find(|entry| is_kept(entry) == in_a_kept_file)?;
        Some(Cause { place: Place::base(*entry), edit: Edit::Unlisted })
    }

    /// A render input of the owner differs, or one of a parent that fills in the owner's spec.
    pub fn setting(&self, before: &Owner, after: &Owner) -> Option<Cause> {
        let mut names = after.render_inputs.iter().chain(&before.render_inputs).map(|input| &input.name);
        let own = names.find_map(|name| {
            let [old, new] =
                [before, after].map(|it| it.render_inputs.iter().find(|it| it.name == *name)?.node.as_ref());
            self.difference(old, new).map(|place| {
                Edit::Setting(match name {
                    InputName::Field(path) => eco_format!("`{path}`"),
                    InputName::Phrase(phrase) => phrase.clone(),
                })
                .at(place)
            })
        });
        own.or_else(|| self.parents(before, after).and_then(|(before, after)| self.setting(before, after)))
    }

    /// The parent on each side, if it gives the owner another manifest.
    fn parents(&self, before: &Owner, after: &Owner) -> Option<(&Arc<Owner>, &Arc<Owner>)> {
        let parents = (self.sides.base.owner(before.parent.as_ref()?)?, self.sides.head.owner(after.parent.as_ref()?)?);
        (before.manifest.node != after.manifest.node).then_some(parents)
    }

    /// With no better evidence: the changed input nearest to the manifest, a kustomization if there is one.
    fn changed_input(&self, before: &Owner, after: &Owner, document: Option<Span>) -> Cause {
        let inputs = after.input_paths().chain(before.input_paths());
        let mut inputs: Vec<_> = inputs.filter(|input| self.edits.touches(input)).collect();
        inputs.sort_by_cached_key(|input| {
            let is_above = document.is_some_and(|it| path::strip(it.file.as_str(), path::parent(input)).is_some());
            let is_its_own = document.is_some_and(|it| it.file.as_str() == input);
            (is_its_own, FILE_NAMES.contains(&path::file_name(input)), is_above)
        });
        let edited = inputs.iter().rev().find_map(|input| {
            let is_added = !self.edits.files(Side::Base).is_file(input);
            let place = self.edits.first_change_in(input)?;
            Some(Cause { place, edit: if is_added { Edit::FileAdded } else { Edit::Other } })
        });
        let other = |place| Cause { place, edit: Edit::Other };
        let in_spec = || self.difference(Some(&before.manifest.node), Some(&after.manifest.node)).map(other);
        let in_parent = || self.parents(before, after).map(|(before, after)| self.changed_input(before, after, None));
        // A file that moves as it is has no changed line.
        let moved_away = || {
            let missed = after.input_paths().find(|input| self.edits.touches(input) && self.edits.removes(input))?;
            Some(other(Place::base(Span::start_of(&missed))))
        };
        // To a template, a comment or a blank line is text like any other.
        let commented = || inputs.iter().rev().find_map(|input| self.edits.first_hunk_in(input)).map(other);
        // A chart reads whatever is in its directories, so it never misses a file that has moved.
        let read_no_more = || {
            let is_gone = |input: &str| self.edits.removes(input) && self.edits.files(Side::Base).is_file(input);
            Some(other(Place::base(Span::start_of(inputs.iter().rev().find(|input| is_gone(input))?))))
        };
        let reindent = |input: &str| self.edits.first_reindent(Side::Head, FilePath::new(input), 1..u32::MAX);
        let reindented = || inputs.iter().rev().find_map(|input| reindent(input)).map(other);
        let found =
            edited.or_else(in_spec).or_else(in_parent).or_else(moved_away).or_else(reindented).or_else(commented);
        found.or_else(read_no_more).unwrap_or_else(|| other(Place::head(after.manifest.provenance.document)))
    }
}

/// What a `$patch: delete` took out of `rendering` under the object's kind and name, with that patch's line.
pub fn delete_patches<'a>(rendering: &'a Rendering, object: &Object) -> impl Iterator<Item = &'a (Object, Span)> {
    let name = &object.provenance.written_name;
    rendering.deleted.iter().filter(move |(it, _)| it.kind() == object.kind() && it.provenance.written_name == *name)
}

/// How far a delete patch and its target reach from the directive.
const PATCH_LINES: u32 = 8;

fn lines_of(node: &Node) -> std::ops::Range<u32> {
    let block = node.as_scalar().filter(|scalar| scalar.style == Style::Block);
    node.span.line..node.span.line + 1 + block.map_or(0, |block| block.text.lines().count() as u32)
}

/// The same text for nodes that are equal.
fn as_data(node: &Node) -> String {
    let mut text = String::new();
    crate::manifest::to_yaml(node, &mut text);
    text
}

/// The smallest parts that only one side has, or that differ; head's come before base's.
fn collect_differences<'a>(before: Option<&'a Node>, after: Option<&'a Node>, found: &mut Vec<(Side, &'a Node)>) {
    match (before, after) {
        _ if before == after => {}
        (Some(before), Some(after)) if before.is_map() && after.is_map() => {
            let (old, new) = (before.index(), after.index());
            let dropped = before.fields().iter().filter(|field| !new.contains_key(&*field.key));
            for field in after.fields().iter().chain(dropped) {
                collect_differences(old.get(&*field.key).copied(), new.get(&*field.key).copied(), found);
            }
        }
        (Some(before), Some(after)) if before.is_seq() && after.is_seq() => {
            let only_in = |own: &'a Node, other: &Node| -> Vec<_> {
                let others: foldhash::HashSet<_> = other.items().iter().map(as_data).collect();
                own.items().iter().filter(|item| !others.contains(&as_data(item))).collect()
            };
            let (dropped, added) = (only_in(before, after), only_in(after, before));
            if dropped.len() == added.len() {
                dropped.into_iter().zip(added).for_each(|(old, new)| collect_differences(Some(old), Some(new), found));
            } else {
                found.extend(dropped.into_iter().map(|item| (Side::Base, item)));
                found.extend(added.into_iter().map(|item| (Side::Head, item)));
            }
        }
        _ => found.extend(after.map(|it| (Side::Head, it)).into_iter().chain(before.map(|it| (Side::Base, it)))),
    }
}
