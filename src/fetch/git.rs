//! Other Git repositories, through the `git` program. It has no config, no credentials and no terminal.

use std::time::Duration;

use ecow::{EcoString, eco_format};
use url::Url;

use super::{Result, address, highest_tag};
use crate::limits;
use crate::process::{Error, Sandbox};

/// Which revision of a source an owner reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference<'a> {
    Default,
    Branch(&'a str),
    Tag(&'a str),
    Commit(&'a str),
    /// The highest tag in a range.
    Semver(&'a str),
    /// A branch, a tag, a commit or a range, tried in that order.
    Any(&'a str),
}

/// How this machine reaches the network.
const NETWORK: [&str; 8] = [
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "HTTPS_PROXY",
    "NO_PROXY",
    "GIT_SSL_CAINFO",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];
const SETTINGS: [&str; 3] = ["http.followRedirects=false", "gc.auto=0", "maintenance.auto=false"];
/// Overrides the repository's own attributes, so that an archive holds every file as it is committed.
const ATTRIBUTES: &[u8] = b"* -export-ignore -export-subst -text -ident -filter -working-tree-encoding\n";

struct Git<'a> {
    sandbox: Sandbox,
    url: &'a Url,
}

impl<'a> Git<'a> {
    fn new(url: &'a Url) -> Result<Self> {
        let sandbox = Sandbox::new("git", Duration::from_secs(limits::DOWNLOAD_SECONDS), 2 * limits::DOWNLOAD_BYTES);
        Ok(Self { sandbox: sandbox.map_err(|error| explain(&error, url))?, url })
    }

    fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut command = self.sandbox.command(&NETWORK);
        command.env("GIT_DIR", self.sandbox.path().join("git")).envs([
            ("GIT_ALLOW_PROTOCOL", "https:http:git"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_TERMINAL_PROMPT", "0"),
        ]);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        self.sandbox.run(&mut command).map_err(|error| explain(&error, self.url))
    }
}

fn explain(error: &Error, url: &Url) -> EcoString {
    match error {
        // Git's words may quote the URL's credentials, and the server's own text.
        Error::Failed(_) => eco_format!("`git` cannot read `{}` without credentials or redirects", address::label(url)),
        _ => eco_format!("`git` {error}"),
    }
}

fn is_object_id(name: &str) -> bool {
    name.len() == 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The id of the commit or tag that `reference` stands for now.
pub fn resolve(url: &Url, reference: Reference) -> Result<String> {
    let (name, prefixes): (_, &[_]) = match reference {
        Reference::Commit(name) | Reference::Any(name) if is_object_id(name) => return Ok(name.into()),
        Reference::Default | Reference::Any("") => ("HEAD", &[""]),
        Reference::Branch(name) => (name, &["refs/heads/"]),
        Reference::Tag(name) => (name, &["refs/tags/"]),
        Reference::Any(name) => (name, &["", "refs/heads/", "refs/tags/"]),
        Reference::Commit(name) | Reference::Semver(name) => (name, &[]),
    };
    let listing = Git::new(url)?.run(&["ls-remote", "--", url.as_str()])?;
    let listing = String::from_utf8_lossy(&listing);
    let references = || listing.lines().filter_map(|line| line.split_once('\t')).filter(|(id, _)| is_object_id(id));
    let find = |prefix: &str, name: &str| references().find(|(_, it)| it.strip_prefix(prefix) == Some(name));
    let highest = || {
        let tags = references().filter_map(|(_, it)| it.strip_prefix("refs/tags/")).map(String::from);
        let is_range = matches!(reference, Reference::Semver(_) | Reference::Any(_));
        find("refs/tags/", &highest_tag(name, tags.collect()).filter(|_| is_range)?)
    };
    let found = prefixes.iter().find_map(|prefix| find(prefix, name)).or_else(highest);
    found.map(|(id, _)| id.into()).ok_or_else(|| eco_format!("`{}` has no `{name}`", address::label(url)))
}

/// The files of one commit, as a gzipped tar archive.
pub fn archive(url: &Url, id: &str) -> Result<Vec<u8>> {
    let git = Git::new(url)?;
    git.run(&["init", "--quiet", "--bare", "--template="])?;
    git.sandbox.write("git/info/attributes", ATTRIBUTES).map_err(|error| explain(&error, url))?;
    git.run(&["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url.as_str(), id])?;
    git.run(&["archive", "--format=tar.gz", "-1", id])
}
