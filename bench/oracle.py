"""What real kustomize says that a change takes away. prunelint's `tree` only tells it the owners and their paths."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import yaml

from clone import Clone, Loader, Tree
from offline_build import Builder, Inputs, Object

Key = tuple[str, str]
#: Custom kinds that kustomize writes a namespace into, and that the API server takes it out of.
CLUSTER_SCOPED = re.compile(
    r"(?m)^kind: (Cluster\w+|\w+Class|TektonConfig|Cilium(L2|BGP|LoadBalancer|Clusterwide)\w+)$"
    r"|^kind: (GlobalContextEntry|ValidatingAdmissionPolicy(Binding)?)$"
    r"|^apiVersion: (pkg|apiextensions|kubernetes|helm)\.crossplane\.io/"
)
PROTECTION = re.compile(r"fluxcd\.io/(prune|reconcile): disabled|(Prune|Delete)=false|resource-policy: keep")


class Id(NamedTuple):
    kind: str
    namespace: str
    name: str

    @staticmethod
    def parse(text: str) -> "Id":
        kind, *rest = text.split("/")
        return Id(kind, "/".join(rest[:-1]), rest[-1])

    def __str__(self) -> str:
        return "/".join(filter(None, self))

    def may_be(self, other: "Id") -> bool:
        """kustomize knows neither every kind's scope, nor Argo CD's default namespace, nor every variable."""

        def fits(own: str, theirs: str) -> bool:
            return own == theirs or ("${" in own and bool(re.fullmatch(re.sub(r"\$\{.*?\}", ".*", own), theirs)))

        in_namespace = not (self.namespace and other.namespace) or fits(self.namespace, other.namespace)
        return self.kind == other.kind and in_namespace and fits(self.name, other.name)


@dataclass
class Built:
    id: Id
    metadata: str
    text: str

    @cached_property
    def manifest(self) -> Object:
        return dict(yaml.load(self.text, Loader))

    @property
    def is_protected(self) -> bool:
        return bool(PROTECTION.search(self.metadata))


@cache
def split(stream: str) -> dict[Id, Built]:
    """kustomize's output is regular enough to find the names in, and parsing all of it is slow."""
    found = {}
    for text in filter(None, stream.split("\n---\n")):
        metadata = "".join(re.findall(r"(?m)^metadata:\n(?: .*\n?|\n)*", text))
        fields = [("kind", text), ("  namespace", metadata), ("  name", metadata)]
        name = Id(*("".join(re.findall(rf"(?m)^{key}: (.*)", part)).strip("'\"") for key, part in fields))
        if CLUSTER_SCOPED.search(text) or (name.kind == "Unseen" and "chart-" in name.name):
            name = name._replace(namespace="")
        found[name] = Built(name, metadata, text)
    return found


class Fleet:
    """One commit's owners, each built when it is first asked for."""

    def __init__(self, clone: Clone, commit: str, builds: Path) -> None:
        self.builder = Builder(Tree(clone, commit), builds)
        # With no helm to run, it is much quicker.
        clusters = clone.prunelint("tree", commit, PATH="")["clusters"]
        self.owners: dict[Key, Object] = {(it["cluster"], o["owner"]): o for it in clusters for o in it["owners"]}
        self.known: dict[str, Inputs] = {}
        self.built: dict[Key, dict[Id, Built] | None] = {}

    def ancestors(self, key: Key) -> Iterator[Key]:
        while (key := (key[0], self.owners[key]["parent"])) in self.owners:
            yield key

    def inherited(self, key: Key, name: Id) -> Object:
        found = ((self.objects(ancestor) or {}).get(name) for ancestor in self.ancestors(key))
        return next((it.manifest for it in found if it), {})

    def spec(self, key: Key) -> Object:
        return self.inherited(key, Id.parse(key[1])).get("spec", {}) if key[1].startswith("Kustomization/") else {}

    def variables(self, key: Key) -> dict[str, str]:
        post_build = self.spec(key).get("postBuild") or {}
        values: dict[str, str] = {}
        for source in post_build.get("substituteFrom") or []:
            values |= self.inherited(key, Id("ConfigMap", Id.parse(key[1]).namespace, source["name"])).get("data", {})
        return values | (post_build.get("substitute") or {})

    def has_directory(self, key: Key) -> bool:
        return bool(self.builder.tree.children.get(self.owners[key]["path"] or "."))

    def inputs(self, key: Key) -> Inputs | None:
        """`None` where kustomize has no say: a chart, a template, another repository."""
        owner = self.owners[key]
        directory = owner["path"] or "."
        is_chart = f"{directory}/Chart.yaml" in self.builder.tree.blobs
        if owner["path"] is None or owner["pinned"] or is_chart:
            return None
        memo = repr((directory, spec := self.spec(key)))
        if memo not in self.known:
            self.known[memo] = self.builder.of_owner(directory, spec)
        return self.known[memo] if self.known[memo].is_offline else None

    def objects(self, key: Key) -> dict[Id, Built] | None:
        """`None` if it does not build."""
        if key not in self.built:
            stream: str | None = ""
            if inputs := self.inputs(key):
                directory = self.owners[key]["path"] or "."
                stream = self.builder.build(directory, inputs) if self.has_directory(key) else None
            elif self.owners[key]["outcome"] == "opaque" and (spec := self.spec(key)):
                name = spec.get("namePrefix", "") + Id.parse(key[1]).name
                stream = f"kind: Unseen\nmetadata:\n  name: {name}\n  namespace: {spec.get('targetNamespace', '')}\n"
            values = self.variables(key)
            filled = stream and re.sub(r"\$\{(\w+)(:?[=-][^}]*)?\}", lambda it: str(values.get(it[1], it[0])), stream)
            self.built[key] = None if filled is None else split(filled)
        return self.built[key]

    def holder(self, cluster: str, name: Id, among: set[Key]) -> Key | None:
        keys = (key for key in sorted(among) if key[0] == cluster and key in self.owners)
        return next((key for key in keys if name in (self.objects(key) or {})), None)


@dataclass
class Difference:
    #: What no affected owner renders at head, with its owner at base.
    gone: list[tuple[Key, Built]] = field(default_factory=list)
    #: What another owner renders at head.
    moved: list[tuple[Key, Built]] = field(default_factory=list)
    #: Affected owners that do not build at head.
    broken: list[Key] = field(default_factory=list)
    empty: list[Key] = field(default_factory=list)


def difference(base: Fleet, head: Fleet) -> Difference:
    def state(fleet: Fleet, key: Key) -> object:
        return key in fleet.owners and (fleet.inputs(key), fleet.spec(key), fleet.variables(key))

    affected = {key for key in base.owners | head.owners if state(base, key) != state(head, key)}
    found = Difference()
    for key in sorted(affected):
        ancestors = (head if key in head.owners else base).ancestors(key)
        if any(it in head.owners and head.objects(it) is None for it in ancestors):
            continue
        after = head.objects(key) if key in head.owners else {}
        if after is None:
            found.broken.append(key)
            continue
        if not after and key in head.owners and head.inputs(key):
            found.empty.append(key)
        before = (base.objects(key) if key in base.owners else None) or {}
        for name in sorted(before.keys() - after.keys()):
            (found.moved if head.holder(key[0], name, affected) else found.gone).append((key, before[name]))
    return found


def fate_of(report: Object, cluster: str, name: Id) -> str | None:
    """What prunelint's JSON report says becomes of the object."""
    changes = (it for it in report["changes"] if it["cluster"] == cluster and it["fate"] != "added")
    return next((str(it["fate"]) for it in changes if name.may_be(Id.parse(it["object"]))), None)


def is_named(report: Object, rules: tuple[str, ...], owner: Key) -> bool:
    return any(it["rule"] in rules and owner[1] in it["objects"] for it in report["findings"])
