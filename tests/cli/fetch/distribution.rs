//! A real registry: `docker-registry` of Debian, with TLS and a password, filled by the real `helm`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use tempfile::TempDir;

use super::tls::Certificate;
use super::*;
use crate::helm::fixture::*;

/// The user `reader`, with the password `swordfish`.
const HTPASSWD: &str = "reader:$2b$04$8FYqktNtjMjQ8Uvoyj9pKuYqvI7q2h4beJFtuYgrHjOkBZoV.V1vO\n";

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_private_chart_is_read_with_the_login_that_helm_has_made() {
    if std::process::Command::new("helm").arg("version").output().is_err() {
        return eprintln!("skipped: helm is not on PATH");
    }
    if Command::new("helm").arg("version").output().is_err() {
        return eprintln!("skipped: helm is not on PATH");
    }
    let (certificate, directory) = (Certificate::new(), TempDir::new().unwrap());
    let file = |name: &str| directory.path().join(name);
    let config = serde_json::json!({
        "version": "0.1",
        "log": {"accesslog": {"disabled": true}},
        "storage": {"inmemory": {}},
        "http": {"addr": "127.0.0.1:0", "tls": {"certificate": certificate.file(), "key": certificate.key()}},
        "auth": {"htpasswd": {"realm": "test", "path": file("htpasswd")}},
    });
    std::fs::write(file("config.yml"), config.to_string()).and(std::fs::write(file("htpasswd"), HTPASSWD)).unwrap();
    let started = Command::new("docker-registry").arg("serve").arg(file("config.yml")).stderr(Stdio::piped()).spawn();
    let Ok(mut registry) = started.map(Running) else { return eprintln!("skipped: docker-registry is not on PATH") };
    let mut log = BufReader::new(registry.0.stderr.take().unwrap()).lines().map_while(Result::ok);
    let host = log.find_map(|line| Some(line.split_once("listening on ")?.1.split(',').next()?.to_owned())).unwrap();
    std::thread::spawn(|| log.count());

    let url = format!("oci://{host}/charts");
    let repo = updated(&url);
    let check = || Run::of(command(repo.commit("Change")).env("SSL_CERT_FILE", certificate.file()));
    let helm = |arguments: &[&str]| {
        let mut helm = Command::new("helm");
        helm.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", repo.path().join(HOME));
        let run = Run::of(helm.args(arguments).arg("--ca-file").arg(certificate.file()).current_dir(&directory));
        assert_eq!(run.status, 0, "{}", run.stderr);
    };
    assert_unverified(&check(), &format!("helm registry login {host}"));

    helm(&["registry", "login", &host, "--username", "reader", "--password", "swordfish"]);
    let second = [("Chart.yaml", "apiVersion: v2\nname: wiki\nversion: 2.0.0\n"), ("templates/claim.yaml", "")];
    for archive in [packaged(&[]), packaged(&second)] {
        std::fs::write(file("wiki.tgz"), archive).unwrap();
        helm(&["push", "wiki.tgz", &url]);
    }
    assert_drops_the_claim(&check());
    repo.edit(RELEASE, "2.0.0", "2.x");
    assert_drops_the_claim(&check());
    repo.edit(RELEASE, "2.x", "3.0.0");
    assert_does_not_build(&check(), "404");
}
