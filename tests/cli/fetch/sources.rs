//! Remote bases, files and other Git repositories.

use super::server::{Server, status};
use super::{assert_does_not_build, assert_unverified, fetch};
use crate::helm::fixture::{deleted, fleet};
use crate::support::{Repo, config_map};

pub const LIST: &str = "apps/wiki/kustomization.yaml";

/// `v1` has the ConfigMaps `a` and `b` in `deploy`, and `v2` only `a`.
pub fn upstream() -> (Repo, Server) {
    let repo = Repo::empty();
    repo.write("deploy/a.yaml", config_map("wiki", "a")).write("deploy/b.yaml", config_map("wiki", "b"));
    repo.write(".gitattributes", "deploy export-ignore\n");
    repo.write("deploy/kustomization.yaml", "resources: [a.yaml, b.yaml]\n").commit("One").git(&["tag", "v1"]);
    repo.edit("deploy/kustomization.yaml", ", b.yaml", "").commit("Two").git(&["tag", "-am", "Two", "v2"]);
    let server = Server::git(repo.path());
    (repo, server)
}

pub fn listing(entry: &str) -> Repo {
    let repo = fleet();
    repo.write(LIST, format!("resources:\n  - anchor.yaml\n  - {entry}\n")).branch();
    repo
}

#[test]
fn an_update_of_a_remote_base_is_judged() {
    let (_upstream, server) = upstream();
    let repo = listing(&format!("{}/team/app//deploy?ref=v1", server.url()));
    let run = fetch(repo.edit(LIST, "v1", "v2"));
    assert_eq!(
        (run.fates(), run.findings()),
        (deleted("ConfigMap/wiki/b"), vec![format!("unexpected-deletion {LIST}:3")])
    );
    assert_does_not_build(&fetch(repo.edit(LIST, "v2", "v3")), "has no `v3`");
}

#[test]
fn so_is_that_of_a_remote_file() {
    let both = format!("{}---\n{}", config_map("wiki", "a"), config_map("wiki", "b"));
    let server =
        Server::files([("/v1/all.yaml".into(), both.into()), ("/v2/all.yaml".into(), config_map("wiki", "a").into())]);
    let repo = listing(&format!("{}/v1/all.yaml", server.url()));
    assert_eq!(fetch(repo.edit(LIST, "v1", "v2")).fates(), deleted("ConfigMap/wiki/b"));
    assert_does_not_build(&fetch(repo.edit(LIST, "v2", "v3")), "404");
}

#[test]
fn and_that_of_another_git_source() {
    let ((upstream, server), repo, file) = (upstream(), fleet(), "clusters/prod/wiki.yaml");
    let source =
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: app, namespace: flux-system}";
    repo.edit(file, "./apps/wiki", "./deploy").edit(file, "    name: flux-system", "    name: app");
    repo.append(file, &format!("---\n{source}\nspec:\n  url: {}/team/app\n  ref: {{tag: v1}}\n", server.url()))
        .branch();
    assert!(fetch(repo.append("apps/docs/site.yaml", "\n")).rules().is_empty() && server.requests().is_empty());
    let mut old = "tag: v1".to_owned();
    for new in
        ["semver: '>=1'".into(), "branch: main".into(), format!("commit: '{}'", upstream.git(&["rev-parse", "HEAD"]))]
    {
        let run = fetch(repo.edit(file, &old, &new));
        assert_eq!(run.fates(), deleted("ConfigMap/wiki/b"), "{new}");
        assert_eq!(run.findings(), [format!("unexpected-deletion {file}:19")]);
        old = new;
    }
    assert_does_not_build(&fetch(repo.edit(file, &old, "tag: v3")), "has no `v3`");
}

#[test]
fn a_git_url_may_redirect_but_not_to_a_private_address() {
    let (_upstream, server) = upstream();
    let server = server.guarded(|request| {
        let rest = request.url().strip_prefix("/team/app/")?;
        Some(status(301, "location", &format!("/team/app.git/{rest}")))
    });
    let updated = |url: String| fetch(listing(&format!("{url}/team/app//deploy?ref=v1")).edit(LIST, "v1", "v2"));
    assert_eq!(updated(server.url()).fates(), deleted("ConfigMap/wiki/b"));

    let (target, asked) = (server.url(), server.requests().len());
    let moved = Server::new(move |request| Some(status(301, "location", &format!("{target}{}", request.url()))));
    assert_unverified(&updated(moved.url()), "private address");
    assert_eq!(server.requests().len(), asked);
}

#[test]
fn git_is_tried_again_and_an_outage_is_no_pass() {
    let updated = |url: String| fetch(listing(&format!("{url}/team/app//deploy?ref=v1")).edit(LIST, "v1", "v2"));
    for code in [429, 503] {
        let (_upstream, server) = upstream();
        let server = server.hiccuping(move || status(code, "retry-after", "0"));
        assert_eq!(updated(server.url()).fates(), deleted("ConfigMap/wiki/b"));
    }
    let down = Server::new(|_| Some(status(502, "reason", "down")));
    updated(down.url()).assert_gives_up("502");
}
