//! OCI registries, as Flux and Argo CD address them.

use super::server::{Server, header, status};
use super::*;
use crate::helm::fixture::*;
use crate::support::{ORIGIN, application, config_map};

#[test]
fn a_redirect_to_another_origin_keeps_accept() {
    let mirror = Server::registry(&versions(), "/token", "").guarded(|request| {
        let manifest = |(_, bytes): (&str, Vec<u8>)| {
            serde_json::json!({"layers": [{"mediaType": "tar+gzip", "digest": server::digest(&bytes)}]}).to_string()
        };
        let found = versions().into_iter().find(|(version, _)| request.url().ends_with(version));
        found
            .filter(|_| header(request, "accept").contains("oci.image"))
            .map(manifest)
            .map(tiny_http::Response::from_string)
    });
    let target = mirror.url();
    let registry = Server::registry(&versions(), "/token", "").guarded(move |request| {
        request.url().contains("/manifests/").then(|| status(307, "location", &format!("{target}{}", request.url())))
    });
    let repo = remote(&oci(&registry));
    repo.write(".prunelint.yaml", format!("hosts: ['{}']\n", mirror.host));
    assert_drops_the_claim(&fetch(repo.branch().edit(RELEASE, "1.0.0", "2.0.0")));
}

#[test]
fn semver_is_a_range_even_when_it_is_one_version_and_a_tag_is_not() {
    let [(_, old), (_, new)] = versions();
    let server = Server::registry(&[("1.0.0", old.clone()), ("v4.0.0", new), ("5.0.0", old)], "/token", "");
    let updated = |to| fetch(referenced(&format!("{}/wiki", oci(&server))).branch().edit(SOURCE, "tag: 1.0.0", to));
    assert_drops_the_claim(&updated("semver: 4.0.0"));
    assert_drops_the_claim(&updated("semver: '*'\n    semverFilter: '^v'"));
    assert_does_not_build(&updated("tag: 4.0.0"), "404");
}

#[test]
fn argo_cd_reads_a_chart_at_an_oci_url() {
    let server = Server::registry(&versions(), "/token", "");
    let (charts, host) = (oci(&server), &server.host);
    for (url, rest) in [
        (format!("{charts}/wiki"), "path: ."),
        (format!("{charts}/wiki"), "chart: wiki"),
        (format!("{charts}/wiki"), "path: ., helm: {releaseName: other}"),
        (charts.clone(), "chart: wiki"),
        (format!("{host}/charts"), "chart: wiki"),
    ] {
        let (repo, file) = (Repo::empty(), "apps/wiki.yaml");
        let text = application("wiki", &format!("{rest}, targetRevision: 1.0.0")).replace(ORIGIN, &url);
        repo.write(file, text.replace("name: in-cluster", "name: in-cluster, namespace: wiki"));
        assert_drops_the_claim(&fetch(repo.branch().edit(file, "1.0.0", "2.0.0")));
    }
    assert_eq!(server.count("/v2/charts/wiki/blobs/"), server.count("/blobs/"));
}

/// As `flux push artifact` packs a directory. The first has the ConfigMaps `a` and `b`, and the second only `a`.
pub fn manifests() -> [(&'static str, Vec<u8>); 2] {
    let packed = |names: &[&str]| {
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
        for (name, text) in names.iter().map(|name| (name, config_map("wiki", name))) {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            archive.append_data(&mut header, format!("deploy/{name}.yaml"), text.as_bytes()).unwrap();
        }
        archive.into_inner().unwrap().finish().unwrap()
    };
    [("stable", packed(&["a", "b"])), ("2.0.0", packed(&["a"]))]
}

/// A change of the artifact that a Kustomization deploys, from the first of [`manifests`] to this `ref`.
pub fn redeployed(url: &str, reference: &str) -> Repo {
    let (repo, file) = (fleet(), "clusters/prod/wiki.yaml");
    let source =
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: app, namespace: flux-system}";
    repo.edit(file, "./apps/wiki", "./deploy").edit(file, "    name: flux-system", "    name: app");
    repo.edit(file, "GitRepository", "OCIRepository").remove("apps/wiki");
    repo.append(file, &format!("---\n{source}\nspec:\n  url: {url}\n  ref: {{tag: stable}}\n")).branch();
    repo.edit(file, "tag: stable", reference);
    repo
}

#[test]
fn an_artifact_of_manifests_is_read_for_both_controllers() {
    let server = Server::registry(&manifests(), "/token", "");
    let url = format!("oci://{}/manifests-of/app", server.host);
    for reference in ["tag: 2.0.0", "semver: '>1'"] {
        assert_eq!(fetch(&redeployed(&url, reference)).fates(), deleted("ConfigMap/wiki/b"));
    }
    assert_does_not_build(&fetch(&redeployed(&url, "tag: next")), "404");

    let (repo, file) = (Repo::empty(), "apps/wiki.yaml");
    repo.write(file, application("wiki", "path: deploy, targetRevision: stable").replace(ORIGIN, &url));
    assert_eq!(fetch(repo.branch().edit(file, "stable", "2.0.0")).fates(), deleted("ConfigMap/wiki/b"));
}
