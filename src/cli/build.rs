//! `prunelint build`: the native `kustomize build`.

use super::prelude::*;
use crate::kustomize::{self, Kustomize};
use crate::manifest::to_yaml;
use crate::snapshot::disk_tree;

const NOTES: &str = "\
Prints what `kustomize build --load-restrictor LoadRestrictionsNone DIR` prints, Secrets included. Needs no Git.

Exit status: 0 built, 1 does not build or needs a remote base, a chart or a plugin, 2 no such directory.";

#[derive(clap::Args)]
#[command(after_help = NOTES)]
pub struct Build {
    /// The directory that holds the kustomization file
    #[arg(value_name = "DIR", default_value = ".")]
    path: PathBuf,
}

impl Build {
    pub fn run(&self, options: &Options) -> Result<Outcome, Failure> {
        options.require_format("build", &[Format::Human])?;
        let location = options.directory.join(&self.path);
        let (files, directory) = disk_tree(&location)?;
        if !kustomize::FILE_NAMES.iter().any(|name| files.entry(&path::child(&directory, name)).is_some()) {
            let cause = format!("the directory {} has no kustomization.yaml", self.path.display());
            return Ok(Outcome::failed([("error", cause)]));
        }
        let setup = kustomize::Options { restrict_to_root: false, helm: true, plugins: true };
        let problems = match Kustomize::new(Default::default(), None).build_directory(&*files, &directory, setup) {
            Ok(build) if build.unseen.is_empty() => return Ok(Outcome::passed(stream(&build))),
            Ok(build) => build.unseen.iter().map(describe).collect(),
            Err(fault) => vec![fault.to_string()],
        };
        // Outside Git the tree is the whole file system, and its paths lack their first slash.
        let is_outside_git = location.canonicalize().is_ok_and(|real| real == Path::new("/").join(&directory));
        let root = if is_outside_git { "/" } else { "" };
        Ok(Outcome::failed(problems.iter().map(|problem| ("error", format!("{root}{problem}")))))
    }
}

fn describe(unseen: &kustomize::Unseen) -> String {
    format!("{}: cannot see the {} {}: {}", unseen.span, unseen.kind, unseen.name, unseen.reason)
}

fn stream(build: &kustomize::Build) -> String {
    let mut text = String::new();
    for object in &build.objects {
        text.push_str(if text.is_empty() { "" } else { "---\n" });
        to_yaml(&object.node, &mut text);
    }
    text
}
