//! The user's logins: where they are found, where they go, and where they do not. All are made up.

use super::server::{Server, header, status};
use super::sources::{LIST, listing, upstream};
use super::*;
use crate::helm::fixture::*;

const PASSWORD: &str = "swordfish";
/// `reader:swordfish`.
const ENCODED: &str = "cmVhZGVyOnN3b3JkZmlzaA==";

/// Wants the password for each path that starts with `prefix`.
fn private(server: Server, prefix: &'static str) -> Server {
    server.guarded(move |request| {
        let is_refused =
            request.url().starts_with(prefix) && header(request, "authorization") != format!("Basic {ENCODED}");
        is_refused.then(|| status(401, "www-authenticate", "Basic realm=\"test\""))
    })
}

fn private_registry() -> Server {
    private(Server::registry(&versions(), "/token", ""), "/token")
}

fn at_home<'a>(repo: &'a Repo, file: &str, text: &str) -> &'a Repo {
    repo.write(&format!("{HOME}/{file}"), text)
}

fn with_netrc(repo: &Repo) -> &Repo {
    at_home(repo, ".netrc", &format!("machine 127.0.0.1 login reader password {PASSWORD}\n"))
}

fn docker_config(server: &Server) -> String {
    serde_json::json!({"auths": {&server.host: {"auth": ENCODED}}}).to_string()
}

#[cfg(unix)]
fn script(repo: &Repo, name: &str, text: &str) -> std::path::PathBuf {
    // A file that this process has written may still be open in a child of another test, and then cannot be run.
    let path = at_home(repo, "script", &format!("#!/bin/sh\n{text}\n")).path().join(HOME).join(name);
    assert!(Command::new("install").arg(path.with_file_name("script")).arg(&path).status().unwrap().success());
    path
}

#[test]
fn a_helm_repository_takes_netrc_or_helms_own_login() {
    let server = private(Server::charts(&versions()), "/");
    assert_drops_the_claim(&fetch(with_netrc(&updated(&server.url()))));
    let added =
        format!("repositories: [{{name: a, url: '{}/', username: reader, password: {PASSWORD}}}]", server.url());
    let repo = updated(&server.url());
    let file = at_home(&repo, "repositories.yaml", &added).path().join(HOME).join("repositories.yaml");
    assert_drops_the_claim(&Run::of(command(repo.commit("Change")).env("HELM_REPOSITORY_CONFIG", file)));
    let default = format!("default login reader password {PASSWORD}\n");
    assert_unverified(&fetch(at_home(&updated(&server.url()), ".netrc", &default)), "401");
}

#[test]
fn a_registry_takes_dockers_login_or_netrc() {
    let server = private_registry();
    assert_unverified(&fetch(&updated(&oci(&server))), "helm registry login");
    assert_drops_the_claim(&fetch(at_home(&updated(&oci(&server)), ".docker/config.json", &docker_config(&server))));
    assert_drops_the_claim(&fetch(with_netrc(&updated(&oci(&server)))));
}

#[cfg(unix)]
#[test]
fn or_a_helpers_password_or_identity_token() {
    let refreshing = Server::registry(&versions(), "/token", "").guarded(|request| {
        let body = std::io::read_to_string(request.as_reader()).unwrap();
        (request.url().starts_with("/token") && !body.contains(&format!("refresh_token={PASSWORD}")))
            .then(|| status(401, "reason", "no"))
    });
    for (server, user) in [(private_registry(), "reader"), (refreshing, "<token>")] {
        let repo = updated(&oci(&server));
        at_home(&repo, ".docker/config.json", &serde_json::json!({"credHelpers": {&server.host: "test"}}).to_string());
        let answer = serde_json::json!({"Username": user, "Secret": PASSWORD});
        let helper = script(&repo, "docker-credential-test", &format!("read -r host; echo '{answer}'"));
        let path = format!("{}:{}", helper.parent().unwrap().display(), std::env::var("PATH").unwrap());
        assert_drops_the_claim(&Run::of(command(repo.commit("Change")).env("PATH", path)));
    }
}

#[test]
fn an_expired_login_does_not_hide_a_public_chart() {
    let server = Server::registry(&versions(), "/token", "")
        .guarded(|request| header(request, "authorization").starts_with("Basic").then(|| status(403, "reason", "old")));
    assert_drops_the_claim(&fetch(with_netrc(&updated(&oci(&server)))));
}

#[test]
fn none_goes_to_an_address_that_only_the_change_names() {
    let registry = private_registry();
    for (file, old, new) in [
        (SOURCE, "/charts", "/payroll"),
        (SOURCE, "/charts", "/charts/payroll"),
        (RELEASE, "chart: wiki", "chart: ../payroll"),
        (RELEASE, "chart: wiki", "chart: '%2e%2e/payroll'"),
        (RELEASE, "chart: wiki", "chart: '..%2fpayroll'"),
        (RELEASE, "1.0.0", "../../payroll/manifests/1.0.0"),
    ] {
        let repo = remote(&oci(&registry));
        repo.write(".prunelint.yaml", format!("hosts: ['{}']\n", registry.host)).branch();
        let run = fetch(with_netrc(repo.edit(file, old, new)));
        assert!(run.fates().is_empty() && !run.rules().is_empty(), "{new}: {}", run.stdout);
    }
    let requests = registry.requests();
    let about_payroll = Vec::from_iter(requests.iter().filter(|request| request.contains("payroll")));
    assert!(!about_payroll.is_empty() && about_payroll.iter().all(|it| it.ends_with(' ')), "{about_payroll:?}");

    let server = private(Server::charts(&versions()), "/");
    let repo = remote(&server.url());
    let run = fetch(with_netrc(repo.branch().edit(SOURCE, &server.host, &format!("{}/payroll", server.host))));
    assert_unverified(&run, "only to addresses that the base revision names");
    assert_eq!((server.count("/payroll/index.yaml"), server.count("/payroll/index.yaml Basic")), (1, 0));
}

#[test]
fn the_bases_config_can_name_one_and_the_cache_does_not_hand_it_on() {
    let server = private_registry();
    let moved = |hosts: &str| {
        let repo = remote(&format!("oci://{}/old", server.host));
        repo.write(".prunelint.yaml", format!("hosts: [{hosts}]\n")).branch();
        with_netrc(repo.edit(SOURCE, "/old", "/charts").edit(RELEASE, "1.0.0", "2.0.0")).commit("Change");
        repo
    };
    let (named, unnamed) = (moved(&format!("'{}'", oci(&server))), moved(""));
    assert_drops_the_claim(&fetch(&named));
    let run = Run::of(command(&unnamed).env("PRUNELINT_CACHE_DIR", named.path().join(".git/downloads")));
    assert_unverified(&run, "only to addresses that the base revision names");
}

#[test]
fn none_follows_a_redirect_or_a_link_to_another_origin() {
    let storage = Server::index("");
    let target = storage.url();
    let index =
        format!("entries: {{wiki: [{{version: 1.0.0, urls: [a]}}, {{version: 2.0.0, urls: ['{target}/2.0.0.tgz']}}]}}");
    let server = Server::new(move |request| match request.url() {
        "/index.yaml" => Some(tiny_http::Response::from_string(&index)),
        _ => Some(status(302, "location", &format!("{target}/1.0.0.tgz"))),
    });
    let server = private(server, "/");
    let repo = remote(&server.url());
    repo.write(".prunelint.yaml", format!("hosts: ['{}']\n", storage.host)).branch();
    assert_drops_the_claim(&fetch(with_netrc(repo.edit(RELEASE, "1.0.0", "2.0.0"))));
    assert_eq!((storage.requests().len(), storage.count("Basic")), (2, 0));
}

#[test]
fn nor_a_challenge_from_another_origin() {
    let stranger = Server::new(|_| Some(status(401, "www-authenticate", "Bearer realm=\"/token\"")));
    let target = stranger.url();
    let registry = Server::new(move |request| Some(status(307, "location", &format!("{target}{}", request.url()))));
    let repo = remote(&oci(&registry));
    repo.write(".prunelint.yaml", format!("hosts: ['{}']\n", stranger.host)).branch();
    assert_unverified(&fetch(with_netrc(repo.edit(RELEASE, "1.0.0", "2.0.0"))), "401");
    assert_eq!(stranger.count("Basic") + registry.count("Basic"), 0);
}

#[test]
fn none_is_printed_or_cached_even_if_the_server_repeats_it() {
    let server = Server::new(|request| {
        let echo = format!("{PASSWORD} {}", header(request, "authorization"));
        Some(status(401, "www-authenticate", "Basic realm=\"test\"").with_data(std::io::Cursor::new(echo.into()), None))
    });
    let git = listing(&format!("{}/team/app//deploy?ref=v1", server.url()));
    git.edit(LIST, "v1", "v2");
    for repo in [updated(&server.url()), updated(&oci(&server)), git] {
        let sent = server.count(ENCODED);
        assert_unverified(&fetch(with_netrc(&repo)), "127.0.0.1");
        assert!(server.count(ENCODED) > sent && !repo.path().join(".git/downloads").exists());
        for format in ["human", "markdown", "json", "sarif"] {
            let run = Run::of(&mut downloading(&repo, &["check", "main..change", "--format", format]));
            let printed = run.stdout + &run.stderr;
            assert!(!printed.contains(PASSWORD) && !printed.contains(ENCODED), "{printed}");
        }
    }
}

fn with_git_helper(repo: &Repo) -> Command {
    let helper = format!("[credential]\nhelper = \"!f() {{ echo username=reader; echo password={PASSWORD}; }}; f\"\n");
    let mut command = command(at_home(repo, ".gitconfig", &helper).commit("Change"));
    command.env_remove("GIT_CONFIG_GLOBAL");
    command
}

#[test]
fn git_has_its_own_for_a_repository_that_the_base_names() {
    let (_upstream, server) = upstream();
    let server = private(server, "/");
    let repo = listing(&format!("{}/team/app//deploy?ref=v1", server.url()));
    assert_unverified(&fetch(repo.edit(LIST, "v1", "v2")), "git ls-remote");
    assert_eq!(Run::of(&mut with_git_helper(&repo)).fates(), deleted("ConfigMap/wiki/b"));

    let run = Run::of(&mut with_git_helper(with_netrc(repo.edit(LIST, "team/app", "team/payroll"))));
    assert!(run.fates().is_empty() && run.stdout.contains("only to addresses"), "{}", run.stdout);
    assert!(server.count("payroll") > 0);
    assert!(!server.requests().iter().any(|it| it.contains("payroll") && it.contains("Basic")));
}

#[test]
fn and_not_after_a_redirect_to_another_origin() {
    let (_upstream, server) = upstream();
    let server = private(server, "/");
    let target = server.url();
    let moved = Server::new(move |request| Some(status(301, "location", &format!("{target}{}", request.url()))));
    let repo = fleet();
    repo.write(".prunelint.yaml", format!("hosts: ['{}']\n", server.host));
    repo.write(LIST, format!("resources: ['{}/team/app//deploy?ref=v1']\n", moved.url())).branch();
    assert_unverified(&Run::of(&mut with_git_helper(with_netrc(repo.edit(LIST, "v1", "v2")))), "team/app");
    assert!(!server.requests().is_empty() && server.count("Basic") == 0);
}

#[cfg(unix)]
#[test]
fn an_ssh_address_is_read_over_ssh() {
    // The stand-in for `ssh` connects to nothing, and any turn to HTTPS would end at the proxy.
    let (upstream, proxy) = upstream();
    let repo = listing("ssh://git@git.example.com:2222/team/app//deploy?ref=v1");
    let ssh = script(&repo, "ssh", &format!("exec git upload-pack '{}'", upstream.path().display()));
    let mut command = command(repo.edit(LIST, "v1", "v2").commit("Change"));
    let run = Run::of(command.env("GIT_SSH_COMMAND", ssh).env("https_proxy", proxy.url()));
    assert_eq!((run.fates(), proxy.requests()), (deleted("ConfigMap/wiki/b"), vec![]));
}
