//! Undoes what a checkout did to a file's line endings, with Git's built-in conversions and no filter program.

use gix::bstr::{BStr, ByteSlice};
use gix::filter::plumbing::Pipeline;
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::filter::plumbing::pipeline::{CrlfRoundTripCheck, Options};
use gix::objs::Find;
use gix::worktree::stack::state::attributes::Source;

pub struct LineEndings<'a> {
    git: &'a gix::Repository,
    index: &'a gix::index::State,
    /// Set up by the first file that needs it.
    converter: Option<(Pipeline, gix::AttributeStack<'a>)>,
}

impl<'a> LineEndings<'a> {
    pub fn new(git: &'a gix::Repository, index: &'a gix::index::State) -> Self {
        Self { git, index, converter: None }
    }

    /// What Git would store for these bytes, if that is something else.
    pub fn as_stored(&mut self, bytes: &[u8], path: &BStr) -> Option<Vec<u8>> {
        bytes.find_byte(b'\r')?;
        if self.converter.is_none() {
            self.converter = Some(self.set_up().ok()?);
        }
        let (pipeline, attributes) = self.converter.as_mut()?;
        let attributes = attributes.at_entry(path, None).ok()?;
        let outcome = pipeline.convert_to_git(
            bytes,
            path.to_path().ok()?,
            &mut |_, found| {
                attributes.matching_attributes(found);
            },
            &mut |buffer| match self.index.entry_by_path(path) {
                Some(entry) => Ok(self.git.objects.try_find(&entry.id, buffer)?.map(drop)),
                None => Ok(None),
            },
        );
        match outcome.ok()? {
            ToGitOutcome::Buffer(converted) => Some(converted.to_vec()),
            ToGitOutcome::Unchanged(_) | ToGitOutcome::Process(_) => None,
        }
    }

    fn set_up(&self) -> gix::Result<(Pipeline, gix::AttributeStack<'a>)> {
        let configured = gix::filter::Pipeline::options(self.git)?;
        let options = Options { drivers: Vec::new(), crlf_roundtrip_check: CrlfRoundTripCheck::Skip, ..configured };
        let pipeline = Pipeline::new(Default::default(), self.git.object_hash(), options);
        Ok((pipeline, self.git.attributes_only(self.index, Source::WorktreeThenIdMapping)?))
    }
}
