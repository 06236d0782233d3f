"""Writes a random fleet as the files of a Flux or an Argo CD repository."""

import yaml
from random_fleet import NAMESPACES, Fleet, Manifest, Owner, Release
from store import Json

URL = "https://git.example.com/acme/fleet.git"
SOURCE = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
CHART = {
    "charts/store/Chart.yaml": "apiVersion: v2\nname: store\nversion: 1.0.0\n",
    "charts/store/templates/all.yaml": """\
{{- $name := .Values.fullname | default .Release.Name }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-settings
{{- if .Values.claim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}-data
  {{- if .Values.keep }}
  annotations:
    helm.sh/resource-policy: keep
  {{- end }}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
{{- end }}
""",
}


def given(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}


def document(api_version: str, kind: str, spec: Json, **metadata: object) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": given(**metadata)} | given(spec=spec)


def values(release: Release) -> Json:
    return {"claim": release.has_claim, "keep": release.keeps_claim} | given(fullname=release.fullname)


def object_of(manifest: Manifest) -> Json:
    api_version, labels = "v1", {"app": manifest.immutable}
    spec: Json = {}
    if manifest.kind == "PersistentVolumeClaim":
        spec = {"accessModes": ["ReadWriteOnce"], "storageClassName": manifest.immutable}
        spec["resources"] = {"requests": {"storage": "1Gi"}}
    elif manifest.kind == "Deployment":
        pod = {"metadata": {"labels": dict(labels)}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}}
        api_version, spec = "apps/v1", {"selector": {"matchLabels": labels}, "template": pod}
    elif manifest.kind == "Service":
        spec = {"ports": [{"port": 80}]}
    elif release := manifest.release:
        api_version = "helm.toolkit.fluxcd.io/v2"
        spec = {"interval": "10m", "chart": {"spec": {"chart": "./charts/store", "sourceRef": SOURCE}}}
        spec |= given(values=values(release), releaseName=release.release_name, suspend=release.is_suspended)
    metadata = {"name": manifest.name, "namespace": manifest.namespace, "annotations": manifest.annotations}
    return document(api_version, manifest.kind, spec, **metadata)


def kustomization(owner: Owner) -> Json:
    spec = {"interval": "10m", "path": f"./{owner.directory}", "prune": owner.prunes, "sourceRef": SOURCE}
    spec |= given(suspend=owner.is_suspended, force=owner.forces, deletionPolicy=owner.deletion_policy)
    spec |= given(dependsOn=[{"name": it.name} for it in owner.depends_on])
    metadata = {"name": owner.name, "namespace": "flux-system", "annotations": owner.annotations}
    return document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec, **metadata)


def application(owner: Owner) -> Json:
    source: Json = {"repoURL": URL, "targetRevision": "main", "path": owner.directory}
    if owner.release:
        helm = given(valuesObject=values(owner.release), releaseName=owner.release.release_name)
        source |= {"path": "charts/store", "helm": helm}
    automated = {"prune": owner.prunes} | given(selfHeal=owner.heals, allowEmpty=owner.allows_empty)
    if owner.is_suspended:
        automated["enabled"] = False
    spec = {
        "project": "default",
        "source": source,
        "destination": {"server": "https://kubernetes.default.svc", "namespace": NAMESPACES[1]},
        # Validation would take most of the time of a sync.
        "syncPolicy": {"automated": automated, "syncOptions": ["Validate=false"]},
    }
    finalizers = ["resources-finalizer.argocd.argoproj.io"] * owner.has_finalizer
    metadata = {"name": owner.name, "namespace": "argocd", "annotations": owner.annotations, "finalizers": finalizers}
    return document("argoproj.io/v1alpha1", "Application", spec, **metadata)


def application_set(fleet: Fleet) -> Json:
    elements = [{"app": it.name, "path": it.directory} for it in fleet.owners if it.is_generated]
    template = {"metadata": {"name": "{{app}}"}, "spec": application(Owner("", "{{path}}", []))["spec"]}
    spec = {"generators": [{"list": {"elements": elements}}], "template": template} | given(syncPolicy=fleet.set_policy)
    return document("argoproj.io/v1alpha1", "ApplicationSet", spec, name="generated", namespace="argocd")


def root_documents(fleet: Fleet) -> dict[str, Json]:
    if fleet.is_flux:
        spec = {"interval": "10m", "url": URL, "ref": {"branch": "main"}}
        source = document(
            "source.toolkit.fluxcd.io/v1", "GitRepository", spec, name="flux-system", namespace="flux-system"
        )
        return {"source.yaml": source, "root.yaml": kustomization(Owner("flux-system", "cluster", []))}
    root = {"root.yaml": application(Owner("root", "cluster", [], has_finalizer=False))}
    return root | ({"set.yaml": application_set(fleet)} if any(it.is_generated for it in fleet.owners) else {})


def files_of(fleet: Fleet) -> dict[str, str]:
    def children(parent: Owner | None) -> dict[str, Json]:
        owners = [it for it in fleet.owners if it.parent is parent and not it.is_generated]
        return {f"{it.name}.yaml": kustomization(it) if fleet.is_flux else application(it) for it in owners}

    documents = {f"cluster/{name}": it for name, it in (root_documents(fleet) | children(None)).items()}
    for owner in (it for it in fleet.owners if not it.release):
        # kustomize is the slowest part of a sync, so Argo CD reads plain directories.
        present = [it for it in owner.manifests if it.is_listed or fleet.is_flux]
        own = {f"{it.name}.yaml": object_of(it) for it in present} | children(owner)
        documents |= {f"{owner.directory}/{name}": it for name, it in own.items()}
        if fleet.is_flux:
            listed = [f"{it.name}.yaml" for it in owner.manifests if it.is_listed] + list(children(owner))
            documents[f"{owner.directory}/kustomization.yaml"] = {"resources": listed}
    files = {path: yaml.safe_dump(it, sort_keys=False) for path, it in documents.items()}
    notes = {f"{it.directory}/README.md": "Notes\n" for it in fleet.owners if not fleet.is_flux and not it.release}
    return files | notes | (CHART if fleet.releases() else {})
