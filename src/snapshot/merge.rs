//! Merges two commits in memory. It is given no attributes, drivers or filters, so it can run no program.

use gix::diff::blob as diff;
use gix::merge::plumbing::{self as merge, blob, tree::TreatAsUnresolved};
use gix::objs::Write;
use gix::worktree::stack::State;

use super::prelude::*;

/// The tree of `theirs` merged into `ours`, held by the store, or `None` on a conflict.
pub fn write_tree(store: &Store, ours: ContentId, theirs: ContentId) -> gix::Result<Option<ContentId>> {
    let git = store.roomy_git()?.with_object_memory();
    let is_unresolved = TreatAsUnresolved::git();
    let tree_merge = merge::tree::Options {
        rewrites: Some(Default::default()),
        fail_on_conflict: Some(is_unresolved),
        ..Default::default()
    };
    let commit_graph = git.commit_graph_if_enabled()?;
    let mut outcome = merge::commit(
        ours,
        theirs,
        Default::default(),
        &mut git.revision_graph(commit_graph.as_ref()),
        &mut differ(&git),
        &mut file_merger(&git),
        &git.objects,
        &mut |id| id.to_string(),
        merge::tree::Context { submodule: None },
        merge::commit::Options { tree_merge, ..Default::default() },
    )?
    .tree_merge;
    if outcome.has_unresolved_conflicts(is_unresolved) {
        return Ok(None);
    }
    let tree = outcome.tree.write(|tree| git.objects.write(tree))?;
    let mut written = git.objects.reset_object_memory().unwrap_or_default();
    store.hold(written.drain().map(|(id, (_, bytes))| (id, Unstored::Bytes(bytes.into()))));
    Ok(Some(tree))
}

/// Finds renames.
fn differ(git: &gix::Repository) -> diff::Platform {
    let options = diff::pipeline::Options { large_file_threshold_bytes: limits::FILE_BYTES, ..Default::default() };
    let pipeline = diff::Pipeline::new(Default::default(), no_filters(git), Vec::new(), options);
    diff::Platform::new(Default::default(), pipeline, diff::pipeline::Mode::ToGit, no_attributes(git))
}

fn file_merger(git: &gix::Repository) -> blob::Platform {
    let options = blob::pipeline::Options { large_file_threshold_bytes: limits::FILE_BYTES };
    let pipeline = blob::Pipeline::new(Default::default(), no_filters(git), options);
    blob::Platform::new(pipeline, blob::pipeline::Mode::ToGit, no_attributes(git), Vec::new(), Default::default())
}

fn no_filters(git: &gix::Repository) -> gix::filter::plumbing::Pipeline {
    gix::filter::plumbing::Pipeline::new(Default::default(), git.object_hash(), Default::default())
}

fn no_attributes(git: &gix::Repository) -> gix::worktree::Stack {
    let source = gix::worktree::stack::state::attributes::Source::IdMapping;
    let attributes = gix::worktree::stack::state::Attributes::new(Default::default(), None, source, Default::default());
    let case = gix::glob::pattern::Case::Sensitive;
    gix::worktree::Stack::new(git.git_dir(), State::AttributesStack(attributes), case, Vec::new(), Vec::new())
}
