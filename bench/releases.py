#!/usr/bin/env python3
"""Render each release of a repository with helm and with `prunelint template`, and time `prunelint tree` against helm.

A release is an Application of a chart in the repository, or a HelmRelease of the chart that --chart names. Its `file://`
dependencies are copied in, and those that would have to be downloaded are left out.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass
class Run:
    failed: bool
    output: str
    seconds: float


def run(command: Sequence[str | Path], directory: Path) -> Run:
    """With the processor time that it takes."""
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read().decode() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    return Run(status != 0, output, usage.ru_utime + usage.ru_stime)


def stage(chart: Path, to: Path) -> None:
    shutil.copytree(chart, to)
    metadata = yaml.load((chart / "Chart.yaml").read_text(), LOADER)
    kept = []
    for dependency in metadata.get("dependencies", []):
        vendored, address = to / "charts" / dependency["name"], dependency.get("repository", "")
        if address.startswith("file://") and not vendored.exists():
            stage(chart / address.removeprefix("file://"), vendored)
        if vendored.exists():
            kept.append(dependency)
    (to / "Chart.yaml").write_text(json.dumps({**metadata, "dependencies": kept, "deprecated": False}))


def releases(objects: list[Any], repo: Path, named: Path | None, scratch: Path) -> Iterator[list[str]]:
    """The arguments of `template` for each."""
    for number, owner in enumerate(objects):
        spec, name = owner.get("spec", {}), owner["metadata"]["name"]
        source, inline = spec.get("source", {}), scratch / f"{number}.json"
        if owner["kind"] == "HelmRelease" and named and "controllers" in spec.get("values", {}):
            inline.write_text(json.dumps(spec["values"]))
            yield [name, str(named), "--namespace", owner["metadata"]["namespace"], "--values", str(inline)]
        elif owner["kind"] == "Application" and (repo / source.get("path", "/") / "Chart.yaml").exists():
            chart, helm = scratch / "charts" / source["path"].replace("/", "-"), source.get("helm", {})
            if not chart.exists():
                stage(repo / source["path"], chart)
            inline.write_text(json.dumps(helm["valuesObject"]) if "valuesObject" in helm else helm.get("values", ""))
            files = [repo / source["path"] / file for file in helm.get("valueFiles", [])] + [inline]
            settings = [it["name"] + "=" + it.get("value", "").replace(",", "\\,") for it in helm.get("parameters", [])]
            yield [
                *(helm.get("releaseName", name), str(chart), "--namespace", spec["destination"].get("namespace", "x")),
                *(f"--values={file}" for file in files if file.exists()),
                *(f"--set={setting}" for setting in settings),
            ]


def without_build(output: str) -> str:
    """A chart that prints `.Capabilities` shows which build of helm ran it: its commit, and its packager's suffix."""
    output = re.sub(r"(?<=git_commit: )[0-9a-f]{40}", '""', output)
    return re.sub(r"(?<=version: v4\.2\.0)\+[a-z-]+", "", output)


def agree(ours: Run, theirs: Run, command: Sequence[str], repo: Path) -> bool:
    """Byte for byte, but for helm's own build and the lines that differ between two runs of helm."""
    expected = without_build(theirs.output)
    if ours.failed or theirs.failed or ours.output == expected:
        return ours.failed == theirs.failed
    again = without_build(run(command, repo).output)
    steady = set(expected.splitlines()) & set(again.splitlines())
    return again != expected and steady <= set(ours.output.splitlines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--chart", type=Path, help="app-template, with its dependency in place")
    parser.add_argument("--bin", type=Path, default=Path("target/release/prunelint"))
    arguments = parser.parse_args()
    binary, repo, chart = arguments.bin.resolve(), arguments.repo.resolve(), arguments.chart
    documents = run([binary, "render", "HEAD"], repo).output.split("\n---\n")
    owners = (text for text in documents if "\nkind: Application\n" in text or "\nkind: HelmRelease\n" in text)
    objects = [yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) for text in owners]
    count, refused, differing, seconds = 0, 0, 0, 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for release in releases(objects, repo, chart and chart.resolve(), Path(scratch)):
            command = ["template", *release, "--include-crds", *(["--skip-schema-validation"] if chart else [])]
            ours, theirs = run([binary, *command], repo), run(["helm", *command], repo)
            count, refused, seconds = count + 1, refused + theirs.failed, seconds + theirs.seconds
            if not agree(ours, theirs, ["helm", *command], repo):
                differing += 1
                print("differs:", *command, flush=True)
    tree = sorted(run([binary, "tree", "HEAD"], repo).seconds for _ in range(5))[2]
    print(f"{count} releases, of which helm refuses {refused}; {differing} differ")
    print(f"CPU: helm {seconds:.1f} s, `tree` {tree:.2f} s, {seconds / tree:.0f}x")
    raise SystemExit(differing > 0 or count == 0)


if __name__ == "__main__":
    main()
