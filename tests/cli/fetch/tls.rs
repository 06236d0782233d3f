//! HTTPS, with a company's own certificate authority.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tempfile::TempDir;

use super::server::Server;
use super::*;

/// A certificate for 127.0.0.1 that is its own authority.
pub struct Certificate(TempDir);

impl Certificate {
    pub fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let arguments = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
        let run = Run::of(Command::new("openssl").args(arguments.split_whitespace()).current_dir(&directory));
        assert_eq!(run.status, 0, "{}", run.stderr);
        Self(directory)
    }

    pub fn file(&self) -> PathBuf {
        self.0.path().join("cert.pem")
    }

    pub fn key(&self) -> PathBuf {
        self.0.path().join("key.pem")
    }

    /// The `127.0.0.1:PORT` at which `server` takes GET requests over TLS.
    fn front(&self, server: &Server) -> String {
        let chain = vec![CertificateDer::from_pem_file(self.file()).unwrap()];
        let key = PrivateKeyDer::from_pem_file(self.key()).unwrap();
        let builder = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let config = Arc::new(
            builder
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_no_client_auth()
                .with_single_cert(chain, key)
                .unwrap(),
        );
        let (listener, behind) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.host.clone());
        let host = listener.local_addr().unwrap().to_string();
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (connection, behind) = (ServerConnection::new(config.clone()).unwrap(), behind.clone());
                std::thread::spawn(move || relay(StreamOwned::new(connection, socket), &behind));
            }
        });
        host
    }
}

fn relay(mut client: StreamOwned<ServerConnection, TcpStream>, behind: &str) -> io::Result<()> {
    loop {
        let lines = BufReader::new(&mut client).lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
        let head = lines.collect::<io::Result<Vec<_>>>()?;
        if head.is_empty() {
            return Ok(());
        }
        let mut server = TcpStream::connect(behind)?;
        write!(server, "{}\r\nconnection: close\r\n\r\n", head.join("\r\n"))?;
        io::copy(&mut server, &mut client).and_then(|_| client.flush())?;
    }
}

#[test]
fn a_repository_and_a_registry_are_read_over_https_once_their_authority_is_trusted() {
    let certificate = Certificate::new();
    let (charts, registry) = (Server::charts(&versions()), Server::registry(&versions(), "/token", ""));
    for url in
        [format!("https://{}", certificate.front(&charts)), format!("oci://{}/charts", certificate.front(&registry))]
    {
        let repo = updated(&url);
        fetch(&repo).assert_gives_up("SSL_CERT_FILE");
        assert_drops_the_claim(&Run::of(command(&repo).env("SSL_CERT_FILE", certificate.file())));
    }
}
