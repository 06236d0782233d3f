//! `--source` and `--fleet`: the other repositories that a run is given.

use std::path::{Path, PathBuf};

use super::{Failure, Options};
use crate::discovery::Discovery;
use crate::fetch::{Fetcher, LocalSource};
use crate::render::{FleetRepository, Layout};
use crate::rules::Config;
use crate::snapshot::{Repository, path};

/// One `--source`.
#[derive(Clone)]
pub struct GivenSource {
    address: String,
    directory: PathBuf,
}

impl std::str::FromStr for GivenSource {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').filter(|(address, directory)| !address.is_empty() && !directory.is_empty());
        let (address, directory) = parts.ok_or("write it as URL=DIR")?;
        // No shell expands a tilde in the middle of a word.
        let at_home = directory.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        Ok(Self { address: address.into(), directory: at_home.unwrap_or_else(|| directory.into()) })
    }
}

/// The discovery for these options, and the keys that they add to the config's layout.
pub fn discovery(repository: Repository, options: &Options) -> Result<(Discovery, Layout), Failure> {
    let (mut given, mut local) = (Layout::default(), Vec::new());
    for GivenSource { address, directory } in &options.source {
        // Its files change with the revision, unlike those of a copy.
        let inside = directory_in(&repository, &options.directory.join(directory));
        given.sources.extend(inside.map(|inside| (address.clone(), inside)));
        local.push(LocalSource::open(address, &options.directory, directory)?);
    }
    let mut discovery = Discovery::new(repository);
    let renderer = &mut discovery.renderer;
    if options.fetch || !local.is_empty() {
        renderer.fetcher = Some(Fetcher::new(local, options.fetch).into());
    }
    if let Some(directory) = &options.fleet {
        let (fleet, layout) = fleet(&options.directory.join(directory), &renderer.repository)?;
        renderer.fleet_repository = Some(fleet);
        (given.variables, given.clusters) = (layout.variables, layout.clusters);
    }
    Ok((discovery, given))
}

fn fleet(directory: &Path, own: &Repository) -> Result<(FleetRepository, Layout), Failure> {
    let refuse = |what: &str| {
        Failure::new(format!("{} {what}", directory.display()), "give --fleet a clone of the repository of owners")
    };
    let repository = Repository::open(directory)?.ok_or_else(|| refuse("is not the top of a Git repository"))?;
    if directory_in(own, directory).is_some() {
        return Err(refuse("is this very repository"));
    }
    let head = repository.revision(Some("HEAD"))?;
    let config =
        Config::load(&*head.files).map_err(|fault| refuse(&format!("has a config that is invalid: {fault}")))?;
    let fleet = Discovery::new(repository.clone()).without_downloads(&head, &config.layout);
    repository.take_fault()?;
    Ok((FleetRepository::new(repository, fleet, config.layout.clone(), "fleet"), config.layout))
}

/// Its path in the repository, if it is the top or a directory that is committed there.
fn directory_in(repository: &Repository, directory: &Path) -> Option<String> {
    let (top, real) = (repository.work_directory()?.canonicalize().ok()?, directory.canonicalize().ok()?);
    let names = real.strip_prefix(top).ok()?.iter().map(|name| name.to_string_lossy());
    let inside = names.fold(String::new(), |inside, name| path::child(&inside, &name));
    let is_committed = || repository.revision(Some("HEAD")).is_ok_and(|head| head.files.is_directory(&inside));
    (inside.is_empty() || is_committed()).then_some(inside)
}
