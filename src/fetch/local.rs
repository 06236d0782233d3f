//! `--source`: clones and directories on this machine that stand for other repositories and charts.

use std::path::{Path, PathBuf};

use super::prelude::*;
use super::{Reference, RemoteChart, local_chart};
use crate::snapshot::{self, Pin, Repository};

/// A clone or a directory, and the address that it stands for.
pub struct LocalSource {
    /// See [`address::key`].
    key: String,
    /// As the user wrote it.
    directory: PathBuf,
    /// What a clone has committed at `HEAD`, or else the directory's files.
    files: Snapshot,
    clone: Option<Repository>,
    revisions: Once<Result<Snapshot>>,
    charts: Once<Option<Result<Snapshot>>>,
}

impl LocalSource {
    /// `directory` is relative to `start`.
    pub fn open(address: &str, start: &Path, directory: &Path) -> std::result::Result<Self, snapshot::Error> {
        let location = start.join(directory);
        let clone = Repository::open(&location)?;
        let files = match &clone {
            Some(clone) => clone.revision(Some("HEAD"))?.files,
            None => snapshot::directory_tree(&location)?,
        };
        let (key, directory) = (address::key(address), directory.into());
        Ok(Self { key, directory, files, clone, revisions: Once::default(), charts: Once::default() })
    }

    pub(super) fn stands_for(&self, address: &str) -> bool {
        self.key == address::key(address)
    }

    /// The files at a Git reference. With `any_version`, a plain directory stands for every one.
    pub(super) fn revision(&self, reference: Reference, any_version: bool) -> Result<Snapshot> {
        let (name, pin) = match reference {
            Reference::Default | Reference::Any("" | "HEAD") => ("", None),
            Reference::Branch(name) => (name, Some(Pin::Branch(name.into()))),
            Reference::Tag(name) => (name, Some(Pin::Tag(name.into()))),
            Reference::Commit(name) => (name, Some(Pin::Commit(name.into()))),
            Reference::Any(name) => (name, Some(Pin::Any(name.into()))),
            Reference::Semver(range) => (range, None),
        };
        let find = || {
            let is_usual = matches!(name, "" | "main" | "master");
            let Some(clone) = &self.clone else {
                return if is_usual || any_version { Ok(self.files.clone()) } else { Err(self.other_version(name)) };
            };
            let is_range = matches!(reference, Reference::Semver(_) | Reference::Any(_)) && !name.is_empty();
            let highest = || clone.pinned(&Pin::Tag(versions::highest_tag(name, clone.tags()).filter(|_| is_range)?));
            let pinned = pin.and_then(|pin| clone.pinned(&pin)).or_else(highest).map(|revision| revision.files);
            pinned.or_else(|| is_usual.then(|| self.files.clone())).ok_or_else(|| {
                error!(Unsupported, "`{name}` is not in the clone {}", self.directory.display())
                    .with_remedy("fetch all its branches and tags")
            })
        };
        self.revisions
            .get(&format!("{reference:?} {any_version}"), || Ok(snapshot::labelled(find()?, self.key.clone())))
    }

    /// The files of an artifact, which a pipeline may have pushed under a tag that Git does not know.
    pub(super) fn artifact(&self, version: &str, any_version: bool) -> Result<Snapshot> {
        let is_current = matches!(version, "" | "latest");
        match self.revision(Reference::Any(version), false) {
            Err(_) if is_current || any_version => self.revision(Reference::Default, false),
            found => found.map_err(|_| self.other_version(version)),
        }
    }

    /// The chart as its archive would unpack, if this stands for it or for a repository and has it.
    pub(super) fn chart(&self, chart: RemoteChart, any_version: bool) -> Option<Result<Snapshot>> {
        let whole = path::child(chart.repository.trim_end_matches('/'), chart.name);
        let (is_the_chart, name, version) = (self.stands_for(&whole), chart.short_name(), chart.version);
        if !is_the_chart && !self.stands_for(chart.repository) && !self.stands_for(path::parent(&whole)) {
            return None;
        }
        self.charts.get(&format!("{whole} {version} {any_version}"), || {
            let current = local_chart::find(&self.files, name, is_the_chart);
            let fallback = current.first()?;
            let picked = versions::pick(version, current.iter().map(|it| it.version.as_str()));
            let found = current.iter().find(|it| Some(it.version.as_str()) == picked).cloned();
            let found = found.or_else(|| self.released(name, version, is_the_chart));
            let found = found.or_else(|| any_version.then(|| fallback.clone()));
            Some(found.ok_or_else(|| self.other_version(&format!("{name} {version}"))).and_then(|it| it.packaged()))
        })
    }

    /// The chart at the tag of its release: `1.2.3`, `v1.2.3`, or that after its name.
    fn released(&self, name: &str, version: &str, is_the_chart: bool) -> Option<local_chart::LocalChart> {
        let clone = self.clone.as_ref()?;
        let tags = clone.tags();
        let at_tag = |prefix: String| {
            let picked = versions::pick(version, tags.iter().filter_map(|tag| tag.strip_prefix(&prefix)))?;
            let files = clone.pinned(&Pin::Tag(format!("{prefix}{picked}")))?.files;
            local_chart::find(&files, name, is_the_chart).into_iter().next()
        };
        [format!("{name}-"), format!("{name}/"), format!("{name}@"), String::new()].into_iter().find_map(at_tag)
    }

    fn other_version(&self, version: &str) -> Error {
        error!(OtherVersion, "`{version}` is not known to be in {}", self.directory.display())
            .with_remedy("give `--source` a clone that has a tag for each version")
    }
}
