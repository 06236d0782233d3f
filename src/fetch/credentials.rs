//! The user's own logins. Git has its own way to them, in `git.rs`.

use std::fs::{self, File};
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use docker_credential::{DockerCredential, get_credential_from_reader};

use super::path_from_env;
use super::prelude::*;

/// It has neither `Debug` nor `Display`, so that no message can hold it.
#[derive(Clone)]
pub enum Login {
    Password {
        user: String,
        password: String,
    },
    /// An OAuth 2 refresh token, which Docker calls an identity token.
    RefreshToken(String),
}

impl Login {
    /// As an `Authorization` header.
    pub fn basic(&self) -> Option<String> {
        let Self::Password { user, password } = self else { return None };
        Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))
    }
}

#[derive(Default)]
pub struct Credentials {
    /// By host, since a helper may be slow or ask the user.
    registries: Once<Option<Login>>,
}

impl Credentials {
    /// From `helm registry login`, `docker login` and their helpers, or `.netrc`.
    pub fn for_registry(&self, url: &Url) -> Option<Login> {
        let host = address::host(url);
        self.registries.get(&host, || {
            let docker = path_from_env("DOCKER_CONFIG").or_else(|| Some(std::env::home_dir()?.join(".docker")));
            let helm = helm_file("HELM_REGISTRY_CONFIG", "registry/config.json");
            let mut files = [helm, docker.map(|directory| directory.join("config.json"))].into_iter().flatten();
            match files.find_map(|file| get_credential_from_reader(File::open(file).ok()?, docker_key(&host)).ok()) {
                Some(DockerCredential::UsernamePassword(user, password)) => Some(Login::Password { user, password }),
                Some(DockerCredential::IdentityToken(token)) => Some(Login::RefreshToken(token)),
                None => netrc(url),
            }
        })
    }

    /// From `helm repo add`, or `.netrc`.
    pub fn for_http(&self, url: &Url) -> Option<Login> {
        helm_repository(url).or_else(|| netrc(url))
    }
}

/// The key of a registry in Docker's `config.json`.
fn docker_key(host: &str) -> &str {
    if host == "docker.io" || host.ends_with(".docker.io") { "https://index.docker.io/v1/" } else { host }
}

/// Its `default` entry is passed over, or every public repository would get it.
fn netrc(url: &Url) -> Option<Login> {
    let netrc = netrc::Netrc::new().ok()?;
    let entry = netrc.hosts.get(&address::host(url)).or_else(|| netrc.hosts.get(url.host_str()?))?;
    Some(Login::Password { user: entry.login.clone(), password: entry.password.clone() })
}

fn helm_repository(url: &Url) -> Option<Login> {
    let bytes = fs::read(helm_file("HELM_REPOSITORY_CONFIG", "repositories.yaml")?).ok()?;
    let file: serde_json::Value = serde_yaml::from_slice(&bytes).ok()?;
    let is_it = |other: Url| other.scheme() == url.scheme() && address::label(&other) == address::label(url);
    file["repositories"].as_array()?.iter().find_map(|entry| {
        let [written, user, password] = ["url", "username", "password"].map(|key| entry[key].as_str().unwrap_or(""));
        let is_usable = !user.is_empty() && address::url(written).is_some_and(is_it);
        is_usable.then(|| Login::Password { user: user.into(), password: password.into() })
    })
}

/// As Helm's `helmpath.ConfigPath` finds it, unless `variable` names it.
fn helm_file(variable: &str, name: &str) -> Option<PathBuf> {
    let usual = || match std::env::consts::OS {
        "windows" => path_from_env("APPDATA"),
        "macos" => Some(std::env::home_dir()?.join("Library/Preferences")),
        _ => Some(std::env::home_dir()?.join(".config")),
    };
    let shared = || Some(path_from_env("XDG_CONFIG_HOME").or_else(usual)?.join("helm"));
    path_from_env(variable).or_else(|| Some(path_from_env("HELM_CONFIG_HOME").or_else(shared)?.join(name)))
}

#[test]
fn only_docker_hub_gets_its_login() {
    assert_eq!(docker_key("registry-1.docker.io"), docker_key("docker.io"));
    assert_eq!(docker_key("notdocker.io"), "notdocker.io");
}
