//! Addresses as repositories write them, the hosts that they name, and which of those are private.

use std::net::{IpAddr, Ipv4Addr};

use url::Host;

use super::prelude::*;

/// The URL to ask. An SSH address gives the same repository over HTTPS.
pub fn url(address: &str) -> Option<Url> {
    let address = address.trim().trim_start_matches("git::");
    if address.contains("${") || address.starts_with(['@', '.', '/']) || address.starts_with("alias:") {
        return None;
    }
    let secure = |rest: &str| Url::parse(&format!("https://{rest}")).ok();
    let mut url = match address.split_once("://") {
        Some(("http" | "https" | "git", _)) => return Url::parse(address).ok().filter(Url::has_host),
        Some(("oci", rest)) => secure(rest)?,
        Some(("ssh", rest)) => secure(rest).and_then(|mut url| url.set_port(None).ok().map(|()| url))?,
        Some(_) => return None,
        // `host:port/path`, or else `user@host:path`.
        None => secure(address).or_else(|| secure(&address.replacen(':', "/", 1)))?,
    };
    url.set_username("").and(url.set_password(None)).ok()?;
    // As with container tools, a registry on this machine needs no certificate.
    if is_loopback(&url) && !address.starts_with("ssh:") {
        url.set_scheme("http").ok()?;
    }
    Some(url)
}

/// The address as Git takes it, if it is for SSH.
pub fn ssh(address: &str) -> Option<&str> {
    let address = address.trim().trim_start_matches("git::");
    let is_short_form = !address.contains("://") && address.split_once(':').is_some_and(|(it, _)| it.contains('@'));
    (address.starts_with("ssh://") || is_short_form).then_some(address)
}

/// The repository of `oci://HOST/NAME:TAG@DIGEST`, and the digest or else the tag if it has one.
pub fn oci_reference(link: &str) -> Option<(Url, Option<String>)> {
    let mut url = url(link).filter(|_| link.starts_with("oci://"))?;
    let path = url.path().to_owned();
    url.set_path(path.split([':', '@']).next()?);
    Some((url, path.split_once('@').or(path.split_once(':')).map(|(_, version)| version.into())))
}

pub fn is_git_url(address: &str) -> bool {
    !address.starts_with("oci://") && address.contains(':') && url(address).is_some()
}

/// With its port, unless that is the usual one.
pub fn host(url: &Url) -> String {
    let name = url.host_str().unwrap_or_default();
    url.port().map_or_else(|| name.into(), |port| format!("{name}:{port}"))
}

/// Host and path, which hold no credential.
pub fn label(url: &Url) -> String {
    host(url) + url.path().trim_end_matches('/')
}

/// Host and path in lower case, the same for SSH and HTTPS and with or without `.git`. It holds no credential.
pub fn key(address: &str) -> String {
    let bare = address.split_once("://").map_or(address, |(_, rest)| rest);
    let bare = bare.split('/').next().and_then(|authority| authority.rfind('@')).map_or(bare, |at| &bare[at + 1..]);
    let label = url(address).map_or_else(|| bare.trim_matches('/').to_owned(), |url| label(&url));
    label.strip_suffix(".git").unwrap_or(&label).to_lowercase()
}

/// Whether it is the name of a Kubernetes Service.
pub fn is_in_cluster(url: &Url) -> bool {
    url.domain()
        .is_some_and(|name| [".svc", ".cluster.local"].iter().any(|it| name.trim_end_matches('.').ends_with(it)))
}

pub fn is_loopback(url: &Url) -> bool {
    literal(url).map_or(url.host_str() == Some("localhost"), |address| address.is_loopback())
}

fn literal(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

/// Whether the URL shows, with no look-up, that it is private.
pub fn is_plainly_private(url: &Url) -> bool {
    is_loopback(url) || literal(url).is_some_and(|address| !is_public(address))
}

pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_special = matches!(
                address.octets(),
                [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..] | [168, 63, 129, 16]
            );
            !(is_special || address.is_private() || address.is_loopback() || address.is_link_local())
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 lead to the IPv4 address in them.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into())
            }
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_become_urls() {
        for (address, expected) in [
            ("git@git.example.com:acme/fleet.git", "https://git.example.com/acme/fleet.git"),
            ("ssh://git@git.example.com:22/acme/fleet", "https://git.example.com/acme/fleet"),
            ("oci://registry.example.com/charts", "https://registry.example.com/charts"),
            ("localhost:5000/charts", "http://localhost:5000/charts"),
        ] {
            assert_eq!(url(address).unwrap().as_str(), expected);
        }
        for address in ["file:///charts", "s3://bucket", "@stable", "https://${HOST}/x", "../x", ""] {
            assert_eq!(url(address), None, "{address}");
        }
    }

    #[test]
    fn a_key_holds_no_credential_even_if_the_address_is_no_url() {
        assert_eq!(key("git+https://ci:hunter2@git.example.com/acme/fleet.git"), "git.example.com/acme/fleet");
    }

    #[test]
    fn private_addresses_are_known_in_every_form() {
        for address in ["10.0.0.1", "127.0.0.2", "169.254.0.1", "100.64.0.1", "::1", "fd00::1", "::ffff:10.0.0.1"] {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
        assert!(!is_public("64:ff9b::a00:1".parse().unwrap()));
        assert!(is_public("203.0.113.7".parse().unwrap()) && is_public("2001:db8::1".parse().unwrap()));
    }
}
