//! Where downloads may go, and which of them may use the user's credentials. The base revision decides both.

use ecow::eco_format;
use foldhash::{HashMap, HashSet};

use super::prelude::*;
use super::resource::Resource;

#[derive(Default, PartialEq)]
pub struct Trust {
    hosts: HashSet<String>,
    /// By [`identity`], each with its SSH form if it is written in one.
    named: HashMap<String, Option<String>>,
}

/// An address that a download may start from.
#[derive(Clone)]
pub struct Target {
    pub url: Url,
    /// The base names this very address. The same host is not enough: a pull request could then have any private
    /// repository there printed into its comment.
    pub is_named: bool,
    /// The address as the base writes it, if that is for SSH.
    pub ssh: Option<String>,
}

impl Target {
    /// Tells downloads apart, so that what came with credentials is never handed to an address that gets none.
    pub fn key(&self) -> String {
        format!("{} {}", self.url, self.is_named)
    }
}

/// The same for each way to write one address.
fn identity(url: &Url) -> String {
    let label = address::label(url);
    format!("{}://{}?{}", url.scheme(), label.strip_suffix(".git").unwrap_or(&label), url.query().unwrap_or_default())
}

impl Trust {
    /// The address of a repository, a chart or a file.
    pub fn add(&mut self, address: &str) {
        let Some(url) = address::url(address) else { return };
        self.hosts.insert(address::host(&url));
        let ssh = self.named.entry(identity(&url)).or_default();
        *ssh = ssh.take().or_else(|| address::ssh(address).map(String::from));
    }

    /// A remote entry of a kustomization.
    pub fn add_resource(&mut self, entry: &str) {
        match Resource::of(entry) {
            Resource::File => self.add(entry),
            Resource::Directory { repository, .. } => self.add(&repository),
        }
    }

    /// An entry of the config's `hosts`. Only with a path does it name an address.
    pub fn add_host(&mut self, entry: &str) {
        match address::url(entry) {
            Some(url) if url.path() == "/" => _ = self.hosts.insert(address::host(&url)),
            _ => self.add(entry),
        }
    }

    pub(super) fn has_host(&self, url: &Url) -> bool {
        self.hosts.contains(&address::host(url))
    }

    pub(super) fn target(&self, url: Url) -> Target {
        let named = self.named.get(&identity(&url));
        Target { is_named: named.is_some(), ssh: named.cloned().flatten(), url }
    }

    /// The target for an address that either revision gives, if its host is trusted.
    pub(super) fn admit(&self, address: &str) -> Result<Target> {
        let url = address::url(address)
            .ok_or_else(|| error!(Unsupported, "its address is not one that can be downloaded from"))?;
        let host = address::host(&url);
        if !self.has_host(&url) {
            let remedy = "add it to `hosts:` in the config, in a merge of its own";
            Err(error!(Refused, "the base revision does not name the host `{host}`").with_remedy(remedy))
        } else if address::is_in_cluster(&url) {
            let remedy = eco_format!("give a local copy with `--source {}=DIR`", address::label(&url));
            Err(error!(Unsupported, "`{host}` can only be reached in the cluster").with_remedy(remedy))
        } else {
            Ok(self.target(url))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_trusted_with_its_port() {
        let mut trust = Trust::default();
        trust.add("https://Charts.example.com/stable");
        trust.add_host("registry.example.com:5000");
        let has = |address| trust.admit(address).is_ok();
        assert!(has("oci://charts.example.com/other") && has("oci://registry.example.com:5000/x"));
        assert!(!has("https://charts.example.com:8443") && !has("https://charts.example.com@other.example.com/"));
    }

    #[test]
    fn an_address_is_named_however_it_is_written_and_no_other_is() {
        let mut trust = Trust::default();
        trust.add_resource("git@example.com:acme/app.git//deploy?ref=v1");
        trust.add_host("example.com");
        let is_named = |address| trust.admit(address).unwrap().is_named;
        assert!(is_named("https://example.com/acme/app/") && is_named("ssh://git@example.com/acme/app.git"));
        for other in [
            "http://example.com/acme/app",
            "https://example.com/acme/app/inner",
            "https://example.com/acme/app/../payroll",
            "https://example.com/acme/app?path=payroll",
            "oci://example.com",
        ] {
            assert!(!is_named(other), "{other}");
        }
    }
}
