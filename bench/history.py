#!/usr/bin/env python3
"""Hold `prunelint history` against real kustomize, and print what kustomize does not settle, for reading."""

import argparse
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from clone import Clone
from offline_build import Object
from oracle import Built, Difference, Fleet, Id, difference, fate_of, is_named

LOSSES = ("unexpected-deletion", "stateful-deletion", "mass-deletion", "unsafe-move", "abandoned-claim")
BREAKAGES = ("render-failure", "missing-path")
STATEFUL = ("PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition", "StatefulSet")
NAMING = r"\s*(- )?(namespace|targetNamespace|namePrefix|nameSuffix|\$patch):"
MAY_REMOVE = re.compile(rf"(?m)^(deleted file|rename from|[-+]{NAMING}|-\s*(- )?(kind|name|path):|-\s*- [\w./-]+$)")


def unconfirmed(report: Object, found: Difference) -> Iterator[str]:
    """The claims of a stopped commit's errors that kustomize does not bear out."""
    left = found.gone + found.moved
    for finding in (it for it in report["findings"] if it["severity"] == "error"):
        rule = finding["rule"]
        for name in finding["objects"]:
            if rule in LOSSES:
                is_confirmed = any(it.id.may_be(Id.parse(name)) for _, it in left)
            elif rule == "unverified-deletion":
                is_confirmed = any(key[1] == name for key, _ in left)
            else:
                owners = found.broken if rule in BREAKAGES else found.empty if rule == "empty-render" else []
                is_confirmed = any(key[1] == name for key in owners)
            if not is_confirmed:
                yield f"unconfirmed {rule} {name}"


def is_still_written(built: Built, head: Fleet, file: str) -> bool:
    tree = head.builder.tree
    documents = tree.clone.documents(tree.blobs[file]) if file in tree.blobs else []
    return any(it.get("kind") == built.id.kind and it["metadata"].get("name") == built.id.name for it in documents)


def misses(report: Object, found: Difference, base: Fleet, head: Fleet) -> Iterator[str]:
    """What kustomize sees go or break, and the report leaves out or lets pass."""
    passes = not any(it["severity"] == "error" for it in report["findings"])
    for key in found.broken:
        is_old = key in base.owners and base.objects(key) is None
        if not is_old and not is_named(report, BREAKAGES, key):
            yield f"unreported breakage of {key[1]}"
    for key, built in found.gone:
        fate = fate_of(report, key[0], built.id)
        if fate is None:
            is_left = built.id.kind == "Unseen" and not base.owners[key]["prunes"]
            if not is_left and not is_named(report, ("unverified-deletion",), key):
                yield f"unreported {built.id} of {key[1]}"
        elif passes and fate == "orphaned" and not built.is_protected and base.owners[key]["prunes"]:
            yield f"passed as orphaned: the objects of {key[1]}"
        elif passes and fate == "deleted":
            origin = re.findall(r"origin: \|\n\s+path: (.*)", built.metadata)
            file = posixpath.normpath(f"{base.owners[key]['path']}/{''.join(origin)}")
            if built.id.kind in STATEFUL or is_still_written(built, head, file):
                yield f"passed the loss of {built.id}"


def examine(clone: Clone, builds: Path, only: list[str]) -> Counter[str]:
    fleet = lru_cache(2)(lambda commit: Fleet(clone, commit, builds))
    counts: Counter[str] = Counter()
    commits = clone.prunelint("history", *only)["commits"]
    for commit in commits:
        head, base = commit["commit"], clone.git("rev-parse", f"{commit['commit']}^")
        counts["commits"] += 1
        verdict = ("passed", "stopped", "unchecked")[commit["status"]]
        if verdict == "passed" and not MAY_REMOVE.search(clone.git("diff", "-U0", base, head)):
            continue
        counts["passed and examined" if verdict == "passed" else verdict] += 1
        try:
            report, sides = clone.prunelint("check", f"{base}..{head}"), (fleet(base), fleet(head))
        except RuntimeError as error:
            notes = [f"not examined: {error}"]
        else:
            found = difference(*sides)
            counts[f"{verdict}, objects gone"] += len(found.gone)
            notes = sorted({*unconfirmed(report, found), *misses(report, found, *sides)})
        if notes:
            counts[f"{verdict}, to read"] += 1
            print(f"{head[:8]} {verdict}: {commit['subject'][:60]}", *notes, sep="\n    ", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--bin", type=Path, default=Path("target/release/prunelint"))
    parser.add_argument("--builds", type=Path, default=Path("target/kustomize-builds"), help="a cache")
    parser.add_argument("--range", help="A..B")
    arguments = parser.parse_args()
    arguments.builds.mkdir(parents=True, exist_ok=True)
    for path in arguments.clones:
        counts = examine(Clone(path, arguments.bin), arguments.builds, [arguments.range] if arguments.range else [])
        print(path.name, dict(counts), flush=True)


if __name__ == "__main__":
    main()
