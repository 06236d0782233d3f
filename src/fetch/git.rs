//! Other Git repositories, through the `git` program. It never has a terminal, and has the user's config and
//! credentials only for an address that the base names.

use super::Reference;
use super::prelude::*;
use super::retry::retry;
use crate::process::{self, Sandbox};

/// How this machine reaches the network.
const PROXY: [&str; 5] = ["http_proxy", "https_proxy", "no_proxy", "HTTPS_PROXY", "NO_PROXY"];
const CERTIFICATES: [&str; 3] = ["GIT_SSL_CAINFO", "SSL_CERT_FILE", "SSL_CERT_DIR"];
/// The variables of Git's that are about reaching a server. Under a hook, others point at the user's repository.
const TRANSPORT: [&str; 6] = ["GIT_CONFIG_", "GIT_SSH", "GIT_SSL_", "GIT_ASKPASS", "GIT_PROXY_", "GIT_EXEC_PATH"];
const SETTINGS: [&str; 5] = [
    "http.followRedirects=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "core.hooksPath=/dev/null",
    "credential.interactive=false",
];
const UNATTENDED: [(&str, &str); 5] = [
    ("GIT_ALLOW_PROTOCOL", "https:http:git:ssh"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    ("LC_ALL", "C"),
];
/// Overrides the repository's own attributes, so that an archive holds every file as it is committed.
const ATTRIBUTES: &[u8] = b"* -export-ignore -export-subst -text -ident -filter -working-tree-encoding\n";
const ADVERTISEMENT: &str = "/info/refs";

/// A [`Reference`] as the refs to look among.
#[derive(Debug)]
pub struct GitRef {
    name: String,
    prefixes: &'static [&'static str],
    may_be_commit: bool,
    may_be_range: bool,
}

impl From<Reference<'_>> for GitRef {
    fn from(reference: Reference) -> Self {
        let (name, prefixes): (_, &[_]) = match reference {
            Reference::Default | Reference::Any("") => ("HEAD", &[""]),
            Reference::Branch(name) => (name, &["refs/heads/"]),
            Reference::Tag(name) => (name, &["refs/tags/"]),
            Reference::Any(name) => (name, &["", "refs/heads/", "refs/tags/"]),
            Reference::Commit(name) | Reference::Semver(name) => (name, &[]),
        };
        let may_be_commit = matches!(reference, Reference::Commit(_) | Reference::Any(_))
            && name.len() >= 7
            && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let may_be_range = matches!(reference, Reference::Semver(_) | Reference::Any(_));
        Self { name: name.into(), prefixes, may_be_commit, may_be_range }
    }
}

/// What all downloads from one repository share.
#[derive(Default)]
pub struct State {
    /// The one that has worked.
    route: Mutex<Option<Route>>,
    refs: OnceLock<Result<String>>,
}

#[derive(Clone)]
struct Route {
    address: String,
    has_credentials: bool,
}

pub struct Remote<'a> {
    pub client: &'a Client,
    pub target: &'a Target,
    pub state: &'a State,
}

impl Remote<'_> {
    /// The id of the commit or tag that is wanted, as it is now.
    pub fn resolve(&self, GitRef { name, prefixes, may_be_commit, may_be_range }: &GitRef) -> Result<String> {
        if *may_be_commit && is_object_id(name) {
            return Ok(name.clone());
        }
        let list = || Ok(String::from_utf8_lossy(&self.ask(&self.sandbox()?, &["ls-remote"], &[])?).into_owned());
        let listing = self.state.refs.get_or_init(list).as_ref().map_err(Clone::clone)?;
        let refs = || listing.lines().filter_map(|line| line.split_once('\t')).filter(|(id, _)| is_object_id(id));
        let find = |prefix: &str, name: &str| refs().find(|(_, it)| it.strip_prefix(prefix) == Some(name));
        let highest = || {
            let tags = refs().filter_map(|(_, it)| it.strip_prefix("refs/tags/"));
            find("refs/tags/", versions::highest_tag(name, tags).filter(|_| *may_be_range)?)
        };
        match prefixes.iter().find_map(|prefix| find(prefix, name)).or_else(highest) {
            Some((id, _)) => Ok(id.into()),
            None if *may_be_commit => {
                Err(error!(Unsupported, "the commit `{name}` can only be asked for by its full id"))
            }
            None => Err(error!(Missing, "`{}` has no `{name}`", self.label())),
        }
    }

    /// The files of one commit, as a gzipped tar archive.
    pub fn archive(&self, id: &str) -> Result<Vec<u8>> {
        let sandbox = self.sandbox()?;
        let explain = |error| self.explain(&error);
        run(&sandbox, false, &["init", "--quiet", "--bare", "--template="]).map_err(explain)?;
        sandbox.write("git/info/attributes", ATTRIBUTES).map_err(explain)?;
        self.ask(&sandbox, &["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules"], &[id])?;
        run(&sandbox, false, &["archive", "--format=tar.gz", "-1", id]).map_err(explain)
    }

    fn label(&self) -> String {
        address::label(&self.target.url)
    }

    fn sandbox(&self) -> Result<Sandbox> {
        Sandbox::new("git", Duration::from_secs(limits::DOWNLOAD_SECONDS), 2 * limits::DOWNLOAD_BYTES)
            .map_err(|error| self.explain(&error))
    }

    /// Runs a command that talks to the server: over SSH if the base writes the address so, and else or then HTTPS.
    fn ask(&self, sandbox: &Sandbox, command: &[&str], refs: &[&str]) -> Result<Vec<u8>> {
        let _progress = self.client.progress(&self.target.url);
        let over = |route: &Route| {
            let output = run(sandbox, route.has_credentials, &[command, &["--", &route.address], refs].concat())?;
            *self.state.route.lock() = Some(route.clone());
            Ok(output)
        };
        let explain = |error| self.explain(&error);
        let known = self.state.route.lock().clone();
        if let Some(route) = known {
            return retry(|| over(&route).map_err(explain));
        }
        let ssh =
            self.target.ssh.clone().map(|address| over(&Route { address, has_credentials: true }).map_err(explain));
        let ssh_failure = match ssh {
            Some(Err(error)) if error.kind != ErrorKind::Missing => Some(error),
            Some(answer) => return answer,
            None => None,
        };
        let direct = Route { address: self.target.url.to_string(), has_credentials: self.target.is_named };
        let answer = retry(|| match over(&direct) {
            Err(error) if matches!(http_status(&error), Some(300..400 | 429)) => match self.redirected()? {
                Some(route) => over(&route).map_err(explain),
                None => Err(explain(error)),
            },
            answer => answer.map_err(explain),
        });
        match (answer, ssh_failure) {
            (Err(https), Some(ssh)) if https.is_unreachable || ssh.kind == ErrorKind::Outage => Err(ssh),
            (answer, _) => answer,
        }
    }

    /// Git tells neither `Retry-After` nor where a redirect leads, and would follow one anywhere with its credentials.
    fn redirected(&self) -> Result<Option<Route>> {
        let mut url: Url = self.target.url.clone();
        url.set_path(&format!("{}{ADVERTISEMENT}", url.path().trim_end_matches('/')));
        url.set_query(Some("service=git-upload-pack"));
        let request = Request { headers: &[("git-protocol", "version=2")], ..Request::new(&url, None) };
        let response = self.client.send(request)?.unless_outage()?;
        let moved =
            response.url[..url::Position::AfterPath].strip_suffix(ADVERTISEMENT).filter(|_| response.url != url);
        Ok(moved
            .map(|it| Route { address: it.into(), has_credentials: self.target.is_named && response.is_from_origin }))
    }

    /// Git's own words stay out, since they may quote a credential or the server's text.
    fn explain(&self, error: &process::Error) -> Error {
        let place = self.label();
        let words = match error {
            process::Error::Failed(words) => words,
            process::Error::TooSlow(_) | process::Error::Killed => return error!(Outage, "`git` {error}"),
            _ => return error!(Unsupported, "`git` {error}"),
        };
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let denials = ["Authentication failed", "could not read", "unable to get", "denied", "Host key", "not found"];
        match http_status(error) {
            Some(status @ (408 | 429 | 500..)) => error!(Outage, "`{place}` answers {status}"),
            Some(status) => error!(Refused, "`{place}` answers {status}"),
            None if says(&["not our ref", "couldn't find remote ref"]) => {
                error!(Missing, "`{place}` has no such commit")
            }
            None if says(&["unadvertised object", "dumb http", "not valid"]) => {
                error!(Unsupported, "`{place}` does not serve single commits to `git`")
            }
            None if says(&denials) || says(&["does not appear to be", "could not be found", "cannot run ssh"]) => {
                error!(Refused, "`{place}` does not let `git` in")
            }
            None => Error { is_unreachable: true, ..error!(Outage, "`git` cannot reach `{place}`") },
        }
    }
}

fn run(sandbox: &Sandbox, has_credentials: bool, arguments: &[&str]) -> std::result::Result<Vec<u8>, process::Error> {
    let mut command = sandbox.command(&[&PROXY[..], &CERTIFICATES].concat());
    if has_credentials {
        let is_handed_on = |name: &str| !name.starts_with("GIT_") || TRANSPORT.iter().any(|it| name.starts_with(it));
        command.envs(std::env::vars_os().filter(|(name, _)| is_handed_on(&name.to_string_lossy())));
    } else {
        command.env("GIT_CONFIG_NOSYSTEM", "1");
    }
    command.env("GIT_DIR", sandbox.path().join("git")).envs(UNATTENDED);
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
    sandbox.run(&mut command)
}

fn http_status(error: &process::Error) -> Option<u16> {
    let process::Error::Failed(words) = error else { return None };
    words.split_once("returned error: ")?.1.get(..3)?.parse().ok()
}

fn is_object_id(name: &str) -> bool {
    name.len() == 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}
