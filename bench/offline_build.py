"""Real `kustomize build` of one directory of a commit, on a copy that names nothing remote.

A remote base or a chart is replaced by one object of the kind `Unseen`, so that it shows when that is dropped or moved.
"""

import hashlib
import json
import posixpath
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from clone import Tree

Object = dict[str, Any]
NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
LISTS = ("resources", "bases", "components")
PLUGINS = ("generators", "transformers", "validators")
FILE_FIELDS = ("path", "paths", "env", "envs", "crds", "configurations", "patches", "patchesStrategicMerge")
REMOTE = re.compile(r"^(git::|\w+://|[\w-]+@|github\.com[/:])\S*$", re.IGNORECASE)
FLUX_FIELDS = {"targetNamespace": "namespace", "namePrefix": "namePrefix", "nameSuffix": "nameSuffix"}


@dataclass
class Inputs:
    blobs: dict[str, str] = field(default_factory=dict)
    kustomizations: dict[str, Object] = field(default_factory=dict)
    stand_ins: dict[str, Object] = field(default_factory=dict)
    is_offline: bool = True

    def add(self, other: "Inputs") -> None:
        self.blobs |= other.blobs
        self.kustomizations |= other.kustomizations
        self.stand_ins |= other.stand_ins
        self.is_offline &= other.is_offline


def references(value: Any, key: str = "") -> Iterator[str]:
    """Every string that kustomize may take for a file."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from references(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from references(inner, key)
    elif isinstance(value, str) and "\n" not in value:
        if key == "files":
            yield value.split("=", 1)[-1]
        elif key in (*LISTS, *PLUGINS, *FILE_FIELDS):
            yield value


def is_blank(kustomization: Object) -> bool:
    """kustomize refuses these, unless Flux has added to them."""
    return all(value is None or key in ("apiVersion", "kind") for key, value in kustomization.items())


def stand_in(name: str) -> Object:
    unversioned = re.sub(r"\?.*|[0-9a-f]{40}|v?\d+(\.\d+)+", "", name)
    metadata = {"name": re.sub(r"[^a-z0-9]+", "-", unversioned.lower()).strip("-")}
    return {"apiVersion": "bench/v1", "kind": "Unseen", "metadata": metadata}


class Builder:
    def __init__(self, tree: Tree, cache: Path) -> None:
        self.tree, self.cache = tree, cache
        self.known: dict[str, Inputs] = {}

    def kustomization_file(self, directory: str) -> str | None:
        paths = (posixpath.normpath(f"{directory}/{name}") for name in NAMES)
        return next((path for path in paths if path in self.tree.blobs), None)

    def listing(self, directory: str) -> Iterator[str]:
        """What a controller applies from a directory that has no kustomization."""
        for path in self.tree.children[directory]:
            if path not in self.tree.blobs:
                yield from [path] if self.kustomization_file(path) else self.listing(path)
            elif path.endswith((".yaml", ".yml")) and re.search(r"^kind:", self.tree.text(path), re.MULTILINE):
                yield path

    def written(self, directory: str) -> Object:
        if file := self.kustomization_file(directory):
            return dict(next(iter(self.tree.clone.documents(self.tree.blobs[file])), {"unreadable": True}))
        return {"resources": [posixpath.relpath(path, directory) for path in self.listing(directory)]}

    def of_owner(self, directory: str, spec: Object) -> Inputs:
        """With the edits that Flux makes to the kustomization."""
        kustomization = self.written(directory)
        if not spec and is_blank(kustomization):
            return self.gather(directory, kustomization)
        kustomization |= {key: spec[name] for name, key in FLUX_FIELDS.items() if spec.get(name)}
        for key in ("components", "patches"):
            kustomization[key] = (kustomization.get(key) or []) + (spec.get(key) or [])
        return self.gather(directory, kustomization)

    def gather(self, directory: str, kustomization: Object) -> Inputs:
        if is_blank(kustomization):
            return Inputs(kustomizations={directory: kustomization})
        inputs = Inputs()
        charts = kustomization.pop("helmCharts", None) or []
        charts = [{"namespace": kustomization.get("namespace"), "releaseName": ""} | chart for chart in charts]
        unseen = [stand_in("chart {name} {releaseName} {namespace}".format_map(chart)) for chart in charts]
        for key in LISTS:
            entries = [str(entry) for entry in kustomization.get(key) or [] if entry]
            unseen += [stand_in(entry) for entry in entries if REMOTE.match(entry)]
            kustomization[key] = [entry for entry in entries if not REMOTE.match(entry)]
        self.follow(directory, kustomization, inputs)
        for index, manifest in enumerate({json.dumps(it): it for it in unseen}.values()):
            inputs.stand_ins[f"{directory}/unseen-{index}.json"] = manifest
            kustomization["resources"].append(f"unseen-{index}.json")
        inputs.kustomizations[directory] = {"buildMetadata": ["originAnnotations"]} | kustomization
        return inputs

    def follow(self, directory: str, config: Object, inputs: Inputs) -> None:
        plugins = [entry for key in PLUGINS for entry in config.get(key) or []]
        inputs.is_offline &= not any("\n" in entry and "://" in entry for entry in plugins)
        for entry in references(config):
            path = posixpath.normpath(f"{directory}/{entry}")
            if REMOTE.match(entry):
                inputs.is_offline = False
            elif path in self.tree.blobs:
                inputs.blobs[path] = self.tree.blobs[path]
                for plugin in self.tree.clone.documents(inputs.blobs[path]) if entry in plugins else []:
                    inputs.is_offline &= plugin.get("kind") != "HelmChartInflationGenerator"
                    self.follow(directory, plugin, inputs)
            elif path != directory and self.kustomization_file(path):
                if path not in self.known:
                    self.known[path] = Inputs()
                    self.known[path] = self.gather(path, self.written(path))
                inputs.add(self.known[path])
                inputs.is_offline &= entry not in plugins

    def build(self, directory: str, inputs: Inputs) -> str | None:
        """The YAML stream, or `None` if kustomize fails."""
        assert inputs.is_offline
        key = hashlib.sha256(repr((directory, inputs)).encode()).hexdigest()
        if not (self.cache / key).exists():
            built = self.run(directory, inputs, inputs.kustomizations)
            if built is None and inputs.stand_ins:
                plain = {path: without_aimed_edits(it) for path, it in inputs.kustomizations.items()}
                built = self.run(directory, inputs, plain)
            (self.cache / key).write_text(json.dumps(built))
        cached: str | None = json.loads((self.cache / key).read_text())
        return cached

    def run(self, directory: str, inputs: Inputs, kustomizations: dict[str, Object]) -> str | None:
        written = inputs.stand_ins | {f"{path}/{NAMES[0]}": it for path, it in kustomizations.items()}
        files = {path: self.tree.clone.blob(blob) for path, blob in inputs.blobs.items()}
        files |= {path: json.dumps(it, default=str, ensure_ascii=False).encode() for path, it in written.items()}
        with tempfile.TemporaryDirectory() as root:
            for path, content in files.items():
                Path(root, path).parent.mkdir(parents=True, exist_ok=True)
                Path(root, path).write_bytes(content)
            command = [shutil.which("kustomize") or "kustomize", "build", "--load-restrictor=LoadRestrictionsNone"]
            done = subprocess.run([*command, Path(root, directory)], env={}, capture_output=True, check=False)
        return None if done.returncode else done.stdout.decode()


def without_aimed_edits(kustomization: Object) -> Object:
    """These fail when their object is in a base that is left out."""
    dropped = ("patchesStrategicMerge", "replacements", "replicas", "vars")
    kept = {key: value for key, value in kustomization.items() if key not in dropped}
    for key in ("configMapGenerator", "secretGenerator"):
        kept[key] = [it for it in kept.get(key) or [] if it.get("behavior", "create") == "create"]
    return kept | {"patches": [it for it in kustomization.get("patches") or [] if "target" in it]}
