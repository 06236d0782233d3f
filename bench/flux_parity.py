#!/usr/bin/env python3
"""Compare each Flux Kustomization's objects with those of `flux build kustomization --dry-run`."""

import argparse
import copy
import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from clone import Loader

Object = dict[str, Any]
OWNER_LABELS = ("kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace")


def name_of(manifest: Object) -> str:
    metadata = manifest["metadata"]
    return "/".join(filter(None, (manifest["kind"], metadata.get("namespace"), metadata["name"])))


def comparable(manifests: list[Object]) -> dict[str, Object]:
    """Without the labels that the controller adds to mark its objects."""
    for manifest in manifests:
        labels = manifest["metadata"].pop("labels", None) or {}
        manifest["metadata"]["labels"] = {key: value for key, value in labels.items() if key not in OWNER_LABELS}
    return {f"{manifest['apiVersion']} {name_of(manifest)}": manifest for manifest in manifests}


def with_variables(owner: Object, cluster: dict[str, Object], rendered: list[Object]) -> Object:
    """A dry run skips `substituteFrom`, so ConfigMaps are inlined and unknown variables stand for themselves."""
    owner = copy.deepcopy(owner)
    post_build = owner["spec"].get("postBuild") or {}
    values: dict[str, str] = {}
    for source in post_build.get("substituteFrom", []):
        found = cluster.get(f"{source['kind']}/{owner['metadata']['namespace']}/{source['name']}")
        unknown = {name: f"${{{name}}}" for name in re.findall(r"\$\{(\w+)\}", json.dumps(rendered))}
        values = values | found.get("data", {}) if found else unknown | {"unused": "x"} | values
    if values:
        post_build["substitute"] = values | post_build.get("substitute", {})
    return owner


def flux_build(owner: Object, directory: str, repo: Path) -> list[Object] | None:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        json.dump(owner, file)
        file.flush()
        names = [owner["metadata"]["name"], "-n", owner["metadata"]["namespace"]]
        command = ["flux", "build", "kustomization", *names, "--dry-run", "--path", directory]
        done = subprocess.run([*command, "--kustomization-file", file.name], cwd=repo, capture_output=True, check=False)
    return None if done.returncode else [it for it in yaml.load_all(done.stdout, Loader) if it]


def compare(binary: Path, repo: Path) -> Iterator[str]:
    def ask(*arguments: str) -> Any:
        command = [str(binary), *arguments, "--format", "json"]
        return json.loads(subprocess.run(command, cwd=repo, capture_output=True, check=True).stdout)

    tree = {(it["cluster"], owner["owner"]): owner for it in ask("tree")["clusters"] for owner in it["owners"]}
    owners = [tree[it["cluster"], it["owner"]] | it for it in ask("render", "--show-secrets")["owners"]]
    clusters: dict[str, dict[str, Object]] = {}
    for owner in owners:
        clusters.setdefault(owner["cluster"], {}).update({name_of(it): it for it in owner["objects"]})
    for owner in (it for it in owners if it["owner"].startswith("Kustomization/")):
        cluster = clusters[owner["cluster"]]
        if any(unseen["kind"] != "variable" for unseen in owner["unseen"]):
            yield "needs the network"
            continue
        theirs = flux_build(with_variables(cluster[owner["owner"]], cluster, owner["objects"]), owner["path"], repo)
        if theirs is None:
            yield "flux cannot build it"
            continue
        expected, actual = comparable(theirs), comparable(copy.deepcopy(owner["objects"]))
        differing = [name for name in expected | actual if expected.get(name) != actual.get(name)]
        if differing:
            print(f"{owner['cluster']} {owner['owner']}: {differing[:3]}")
        yield "different" if differing else "equal"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path, help="checkouts; flux writes into them while it builds")
    parser.add_argument("--bin", type=Path, default=Path("target/release/prunelint"))
    arguments = parser.parse_args()
    for clone in arguments.clones:
        print(clone.name, dict(Counter(compare(arguments.bin.resolve(), clone))), flush=True)


if __name__ == "__main__":
    main()
