#!/usr/bin/env python3
"""Break a clone's tip in seeded ways, and hold prunelint's report against what real kustomize says is gone."""

import argparse
import posixpath
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from clone import Clone
from offline_build import NAMES, REMOTE, Object
from oracle import Difference, Fleet, difference, fate_of, is_named

OWNER = re.compile(r"(?m)^apiVersion: ((kustomize|helm)\.toolkit\.fluxcd\.io|argoproj\.io)/")
NAME = re.compile(r"(?m)^kind: (Kustomization|HelmRelease|Application|ApplicationSet)\nmetadata:\n  name: .*\w$")
PATH = re.compile(r"(?m)^ +(- )?path: ['\"]?\.?/?\w")
RESOURCES = re.compile(r"(?m)^resources:\n((?: *[-#].*\n)+)")


class Mutation(NamedTuple):
    kind: str
    file: str
    start: int
    end: int
    text: str


def of_kustomization(file: str, text: str) -> Iterator[Mutation]:
    if not (listed := RESOURCES.search(text)):
        return
    entries = list(re.compile(r"(?m)^ *- (\S+).*\n").finditer(text, *listed.span(1)))
    yield from (Mutation("drop a resources line", file, *entry.span(), "") for entry in entries)
    yield Mutation("empty a list", file, *listed.span(), "resources: []\n")
    local = [entry for entry in entries if not REMOTE.match(entry[1].strip("'\""))]
    yield from (Mutation("misspell a path", file, entry.end(1) - 1, entry.end(1) - 1, "x") for entry in local[:1])
    over = "" if len(local) == len(entries) else " over a remote base"
    for key, kind in (("namespace", "change a namespace"), ("namePrefix", "change a prefix")):
        line = re.search(rf"(?m)^{key}: .*\n", text)
        yield Mutation(kind + over, file, *(line.span() if line else (listed.start(),) * 2), f"{key}: mutant\n")


def of_owners(file: str, text: str, unseen: set[str]) -> Iterator[Mutation]:
    for name in NAME.finditer(text):
        yield Mutation("rename an owner", file, name.end(), name.end(), "-mutant")
        end = (text + "\n---").index("\n---", name.end())
        if name[1] != "HelmRelease" and (path := PATH.search(text, name.end(), end)):
            yield Mutation("misspell a path", file, path.end(), path.end(), "x")
        if name[1] == "Kustomization" and (spec := re.compile(r"(?m)^spec:\n").search(text, name.end(), end)):
            line = re.compile(r"(?m)^  targetNamespace: .*\n?").search(text, name.end(), end + 1)
            kind = "change targetNamespace" + (" over an unseen source" if name[0].split()[-1] in unseen else "")
            yield Mutation(kind, file, *(line.span() if line else (spec.end(),) * 2), "  targetNamespace: mutant\n")


def choose(tip: Fleet, count: int, seed: int) -> list[Mutation]:
    """Each kind in turn, among the files that some owner reads."""
    tree, by_kind = tip.builder.tree, defaultdict(list)
    read = [inputs for key in tip.owners if (inputs := tip.inputs(key))]
    files = {path for inputs in read for path in inputs.blobs}
    files |= {f"{path}/{NAMES[0]}" for inputs in read for path in inputs.kustomizations}
    unseen = {name.split("/")[-1] for (_, name), it in tip.owners.items() if it["outcome"] == "opaque"}
    unseen -= {name.split("/")[-1] for (_, name), it in tip.owners.items() if it["path"]}
    for file in sorted(files & tree.blobs.keys()):
        text = tree.text(file)
        owners = of_owners(file, text, unseen) if OWNER.search(text) else ()
        for mutation in of_kustomization(file, text) if posixpath.basename(file) in NAMES else owners:
            by_kind[mutation.kind].append(mutation)
    shuffled = [random.Random(seed).sample(all_of_kind, len(all_of_kind)) for all_of_kind in by_kind.values()]
    ranked = sorted((rank, mutation) for mutations in shuffled for rank, mutation in enumerate(mutations))
    return [mutation for _, mutation in ranked[:count]]


def verdict(mutation: Mutation, report: Object, found: Difference, tip: Fleet) -> str:
    """In capitals if it needs reading."""
    errors = [it for it in report["findings"] if it["severity"] == "error"]
    broken = [key for key in found.broken if key not in tip.owners or tip.objects(key) is not None]
    if unreported := [key for key in broken if not is_named(report, ("render-failure", "missing-path"), key)]:
        return f"MISSED: {unreported[0][1]} does not build"
    is_lost = False
    for key, built in found.gone:
        fate = fate_of(report, key[0], built.id)
        if built.id.kind == "Unseen":
            fate = "deleted" if is_named(report, ("unverified-deletion",), key) else None
            fate = fate if tip.owners[key]["prunes"] else "orphaned"
        if fate is None:
            return f"MISSED: {built.id} of {key[1]}"
        is_lost |= fate in ("deleted", "recreated", "deferred")
    if not broken and not is_lost:
        if errors and not found.empty:
            return f"STOPPED WITH NOTHING LOST: {sorted({it['rule'] for it in errors})}"
        return "orphans only" if found.gone else "harmless"
    if not is_lost:
        return "stopped for the build"
    if not any(it["file"] == mutation.file for it in report["findings"]):
        return f"BLAMED ELSEWHERE: {[it['file'] for it in report['findings'][:2]]}"
    return "stopped and blamed" if errors else "WARNED ONLY"


def examine(clone: Clone, builds: Path, count: int, seed: int) -> Counter[str]:
    tip = Fleet(clone, "HEAD", builds)
    counts: Counter[str] = Counter()
    for mutation in choose(tip, count, seed):
        text = tip.builder.tree.text(mutation.file)
        commit = clone.commit_with(mutation.file, text[: mutation.start] + mutation.text + text[mutation.end :])
        report = clone.prunelint("check", f"HEAD..{commit}")
        outcome = verdict(mutation, report, difference(tip, Fleet(clone, commit, builds)), tip)
        counts.update([outcome.split(":")[0], mutation.kind])
        if outcome[0].isupper():
            print(f"{commit[:8]} {mutation.kind} in {mutation.file}\n    {outcome}", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path, help="each gains commits that are on no branch")
    parser.add_argument("--bin", type=Path, default=Path("target/release/prunelint"))
    parser.add_argument("--builds", type=Path, default=Path("target/kustomize-builds"), help="a cache")
    parser.add_argument("--count", type=int, default=50, help="for each clone")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    arguments.builds.mkdir(parents=True, exist_ok=True)
    for path in arguments.clones:
        counts = examine(Clone(path, arguments.bin), arguments.builds, arguments.count, arguments.seed)
        print(path.name, dict(sorted(counts.items())), flush=True)


if __name__ == "__main__":
    main()
