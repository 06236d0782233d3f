//! The connections that requests go over: the certificates that are trusted, and the guard on private addresses.

use std::time::Duration;

use ureq::Agent;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};

use super::address;
use crate::limits;

const CONNECT: Duration = Duration::from_secs(10);
const FIRST_BYTE: Duration = Duration::from_secs(25);
/// What [`Agents::public_only`] fails with at a private address.
pub const PRIVATE: std::io::ErrorKind = std::io::ErrorKind::InvalidFilename;

pub struct Agents {
    pub anywhere: Agent,
    pub public_only: Agent,
}

impl Agents {
    pub fn new() -> Self {
        // The system's store, or `SSL_CERT_FILE`, has a company's own authority. A bare container has no store.
        let system = rustls_native_certs::load_native_certs().certs;
        let roots = system.iter().chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
        let roots = RootCerts::from(roots.map(|root| Certificate::from_der(root).to_owned()));
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("prunelint/", env!("CARGO_PKG_VERSION")))
            .tls_config(TlsConfig::builder().root_certs(roots).build())
            .max_idle_connections(4 * limits::PARALLEL_DOWNLOADS)
            .max_idle_connections_per_host(limits::PARALLEL_DOWNLOADS)
            .timeout_connect(Some(CONNECT))
            .timeout_recv_response(Some(FIRST_BYTE))
            .timeout_recv_body(Some(Duration::from_secs(limits::DOWNLOAD_SECONDS)))
            .timeout_global(Some(CONNECT + FIRST_BYTE + Duration::from_secs(limits::DOWNLOAD_SECONDS)))
            .build();
        Self {
            anywhere: config.new_agent(),
            public_only: Agent::with_parts(config, DefaultConnector::default(), PublicOnly::default()),
        }
    }
}

/// Judges the very addresses that are then connected to, so that a name cannot change in between.
#[derive(Debug, Default)]
struct PublicOnly(DefaultResolver);

impl Resolver for PublicOnly {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = self.0.resolve(uri, config, timeout)?;
        let is_proxy = config.proxy().is_some_and(|proxy| proxy.uri() == uri);
        match is_proxy || addresses.iter().all(|it| address::is_public(it.ip())) {
            true => Ok(addresses),
            false => Err(ureq::Error::Io(PRIVATE.into())),
        }
    }
}
