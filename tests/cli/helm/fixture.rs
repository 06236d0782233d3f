//! A small chart, and a HelmRelease that installs it.

use crate::support::{Repo, kustomization};

pub const RELEASE: &str = "apps/wiki/release.yaml";
pub const CLAIM: &str = "PersistentVolumeClaim/wiki/wiki-pages";
pub const SERVICE: &str = "Service/wiki/wiki";

pub const CHART: [(&str, &str); 4] = [
    ("Chart.yaml", "apiVersion: v2\nname: wiki\nversion: 1.0.0\n"),
    ("values.yaml", "persistence:\n  enabled: true\n  annotations: {}\nservice: true\n"),
    (
        "templates/claim.yaml",
        "\
{{- if .Values.persistence.enabled }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: wiki-pages
  annotations: {{ toJson .Values.persistence.annotations }}
spec:
  storageClassName: {{ .Values.persistence.class | default \"standard\" }}
{{- end }}
",
    ),
    (
        "templates/service.yaml",
        "{{- if .Values.service }}\napiVersion: v1\nkind: Service\nmetadata:\n  name: wiki\n{{- end }}\n",
    ),
];

pub const DEFINITION: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pages.example.com
spec: {group: example.com, scope: Namespaced, names: {kind: Page, plural: pages}}
";

/// Lines indented by two spaces can be appended to its spec.
pub const MANIFEST: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: wiki
  namespace: wiki
spec:
  interval: 10m
  chart:
    spec:
      chart: charts/wiki
      reconcileStrategy: Revision
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
";

pub const NO_PERSISTENCE: &str = "  values:\n    persistence:\n      enabled: false\n";

/// A fleet in which a Kustomization applies all that is in `apps/wiki`.
pub fn fleet() -> Repo {
    let repo = Repo::flux();
    repo.write("clusters/prod/wiki.yaml", kustomization("wiki", "./apps/wiki"));
    repo.write("apps/wiki/anchor.yaml", crate::support::config_map("wiki", "anchor"));
    repo
}

/// That fleet, with the chart in `charts/wiki` and a release of it.
pub fn local() -> Repo {
    let repo = fleet();
    CHART.iter().for_each(|(name, text)| _ = repo.write(&format!("charts/wiki/{name}"), text));
    repo.write(RELEASE, MANIFEST);
    repo
}

/// That fleet, with a release of version 1.0.0 from the repository at `url`.
pub fn remote(url: &str) -> Repo {
    let repo = fleet();
    let source =
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: charts, namespace: wiki}";
    repo.write("apps/wiki/source.yaml", format!("{source}\nspec:\n  url: {url}\n"));
    let (start, _) = MANIFEST.split_once("      chart: ").unwrap();
    let chart = "      chart: wiki\n      version: 1.0.0\n      sourceRef: {kind: HelmRepository, name: charts}\n";
    repo.write(RELEASE, [start, chart].concat());
    repo
}

/// That fleet, with a release of tag 1.0.0 of the artifact at `url`.
pub fn referenced(url: &str) -> Repo {
    let repo = fleet();
    let source =
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: wiki, namespace: wiki}";
    repo.write("apps/wiki/source.yaml", format!("{source}\nspec:\n  url: {url}\n  ref:\n    tag: 1.0.0\n"));
    let (start, _) = MANIFEST.split_once("  chart:").unwrap();
    repo.write(RELEASE, [start, "  chartRef: {kind: OCIRepository, name: wiki}\n"].concat());
    repo
}

/// The chart as `helm package` would write it, with some files replaced or, if empty, left out.
pub fn packaged(changes: &[(&str, &str)]) -> Vec<u8> {
    let files: std::collections::BTreeMap<_, _> = CHART.iter().chain(changes).copied().collect();
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, text) in files.into_iter().filter(|(_, text)| !text.is_empty()) {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, format!("wiki/{name}"), text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

pub fn deleted(object: &str) -> Vec<String> {
    vec![format!("deleted {object}")]
}
