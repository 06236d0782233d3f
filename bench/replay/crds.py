"""The CustomResourceDefinitions that a cluster starts with."""

import re
from pathlib import Path

import yaml
from store import Json

# Kinds that scenarios use without their CRD. No operator acts on them.
STAND_INS = {
    "postgresql.cnpg.io/v1": ("Cluster", "Database", "ScheduledBackup"),
    "backup.example.com/v1alpha1": ("Restore",),
    "volsync.backube/v1alpha1": ("ReplicationSource", "ReplicationDestination"),
    "infra.contrib.fluxcd.io/v1alpha2": ("Terraform",),
    "external-secrets.io/v1": ("ExternalSecret",),
    "external-secrets.io/v1alpha1": ("PushSecret",),
    "generators.external-secrets.io/v1alpha1": ("Password",),
}
ANY_OBJECT = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def plural(kind: str) -> str:
    return re.sub("y$", "ie", kind.lower()) + "s"


def stand_in(api_version: str, kind: str) -> Json:
    group, version = api_version.split("/")
    schema = {"openAPIV3Schema": ANY_OBJECT}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural(kind)}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural(kind)},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


def loosen(crd: Json) -> None:
    """Argo CD parses the schema of its own kinds for every apply, and these parts are over a megabyte."""
    fields = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
    fields |= dict.fromkeys(fields.keys() & {"status", "operation"}, ANY_OBJECT)
    if generators := fields["spec"]["properties"].get("generators"):
        generators["items"] = ANY_OBJECT


def definitions(directory: Path, groups: tuple[str, ...]) -> list[Json]:
    texts = [file.read_text() for file in sorted(directory.glob("*.yaml"))]
    crds = [it for text in texts for it in yaml.load_all(text, yaml.CSafeLoader) if it]
    crds = [it for it in crds if it["spec"]["group"].endswith(groups)]
    for crd in crds:
        if crd["spec"]["group"] == "argoproj.io":
            loosen(crd)
    return crds + [stand_in(version, kind) for version, kinds in STAND_INS.items() for kind in kinds]
