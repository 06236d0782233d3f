//! Renders both sides, with base as the clusters hold it.

use foldhash::HashMap;

use super::edits::Edits;
use super::history::{self, HistoryQuery};
use super::{last_applied, look_back, waiting};
use crate::discovery::Discovery;
use crate::render::{Fleet, LastApplied, Layout, RenderDepths, RenderOptions};
use crate::snapshot::Revision;

/// A stalled owner's inventory may hold further stalled owners.
const NESTED_STALLS: usize = 3;

#[derive(Clone, Copy)]
pub struct SideRenderer<'a> {
    pub discovery: &'a Discovery,
    pub base_layout: &'a Layout,
    pub head_layout: &'a Layout,
    pub depths: &'a RenderDepths,
}

impl<'a> SideRenderer<'a> {
    pub fn base_options(&self, revision: &'a Revision) -> RenderOptions<'a> {
        RenderOptions { depths: Some(self.depths), ..self.discovery.renderer.options(revision, self.base_layout) }
    }

    pub fn head_options(&self, revision: &'a Revision, base: &'a Fleet) -> RenderOptions<'a> {
        RenderOptions { live: Some(base), layout: self.head_layout, ..self.base_options(revision) }
    }

    /// Base and head. `earlier` are the same with fewer downloads.
    pub fn fleets(
        &self,
        base_revision: &Revision,
        head_revision: &Revision,
        edits: &Edits,
        earlier: Option<&[Fleet; 2]>,
    ) -> [Fleet; 2] {
        let render = |options: RenderOptions, side: usize| {
            earlier.map_or_else(|| self.discovery.discover(options), |fleets| options.reopen(&fleets[side]))
        };
        if let Some([base, head]) = earlier {
            self.base_options(base_revision).prefetch(base);
            self.head_options(head_revision, base).prefetch(head);
        }
        let mut base = render(self.base_options(base_revision), 0);
        let mut head = render(self.head_options(head_revision, &base), 1);
        let (mut known, mut asked) = (LastApplied::default(), HashMap::default());
        for _ in 0..NESTED_STALLS {
            let blocked = [&base, &head].map(waiting::blocked);
            let mut queries = look_back::queries(&base, &head, edits, &blocked);
            // An owner is asked about again only once it turns out to have another spec, or nothing to wait for.
            queries.retain(|HistoryQuery { owner, .. }| {
                let state = (owner.manifest.node.clone(), blocked[0].contains(&owner.key));
                asked.insert(owner.key.clone(), state.clone()).is_none_or(|earlier| earlier != state)
            });
            let histories = history::walk(queries, &base, self.discovery, self.base_options(base_revision));
            if !last_applied::recall(&histories, &base, &head, &blocked[1], &mut known) {
                break;
            }
            base = self.base_options(base_revision).repeat(&base, &known);
            head = self.discovery.discover(self.head_options(head_revision, &base));
        }
        [base, head]
    }

    /// Both sides as they will be applied once every pin has caught up.
    pub fn unpinned(&self, [pinned, head]: &[Fleet; 2]) -> [Fleet; 2] {
        let options = RenderOptions { ignores_pins: true, ..self.base_options(&pinned.revision) };
        let mut base = options.repeat(pinned, &LastApplied::default());
        let known = last_applied::behind_pins(&base, pinned);
        if !known.inventories.is_empty() {
            base = options.repeat(pinned, &known);
        }
        let options = RenderOptions { ignores_pins: true, ..self.head_options(&head.revision, &base) };
        let head = options.repeat(head, &LastApplied::default());
        [base, head]
    }
}
