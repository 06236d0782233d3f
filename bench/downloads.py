#!/usr/bin/env python3
"""Time `check --fetch` beside `helm pull` and `helm template`, on a bump of the chart that most releases share.

A fleet of 130 releases of 30 charts is served on loopback, with 50 ms added to each request. The shared chart is
bjw-s's app-template, with the values of real repositories' releases. docs/benchmarks.md has the results.
"""

import argparse
import contextlib
import functools
import http.server
import itertools
import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from fleet import git, owner
from speed import Command, run_once

RELEASES, CHARTS, DELAY_SECONDS = 130, 30, 0.05
SHARED, OLD, NEW = "app-template", "1.0.0", "1.1.0"


@dataclass
class Release:
    name: str
    chart: str
    values: dict[str, Any]


class SlowHandler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        time.sleep(DELAY_SECONDS)
        super().do_GET()

    def log_message(self, *_: object) -> None:
        pass


def helm(*arguments: str | Path, values: object = None) -> bool:
    text = json.dumps(values or {}, default=str).encode()
    return subprocess.run(["helm", *arguments], input=text, capture_output=True, check=False).returncode == 0


def assemble(chart: Path, checkout: Path, target: Path) -> bool:
    """Copies a chart with its dependencies, which are taken from the same checkout whatever their version."""
    # A schema may refer to others on the internet, which helm would download for each release.
    shutil.copytree(chart, target, ignore=shutil.ignore_patterns("values.schema.json"))
    metadata = yaml.safe_load((target / "Chart.yaml").read_text())
    for dependency in metadata.get("dependencies") or []:
        name = dependency["name"]
        dependency["version"] = "*"
        found = next((it for it in charts_in(checkout) if it.name == name), None)
        if not (target / "charts" / name).exists() and not (
            found and assemble(found, checkout, target / "charts" / name)
        ):
            return False
    (target / "Chart.yaml").write_text(yaml.safe_dump(metadata))
    return True


@functools.cache
def charts_in(checkout: Path) -> list[Path]:
    return sorted((it.parent for it in checkout.rglob("Chart.yaml")), key=lambda it: (len(it.parts), it))


def publish(checkouts: list[Path], scratch: Path, site: Path) -> list[str]:
    """Packages two versions of the shared chart, and others from each checkout in turn. Gives the others' names."""
    rows = [[(chart, checkout) for chart in charts_in(checkout)] for checkout in checkouts]
    charts = [it for it in itertools.chain(*itertools.zip_longest(*rows)) if it]
    others: list[str] = []
    for chart, checkout in sorted(charts, key=lambda it: it[0].name != SHARED):
        target = scratch / "charts" / chart.name
        if len(others) == CHARTS - 1 or target.exists() or not assemble(chart, checkout, target):
            continue
        is_shared = chart.name == SHARED
        if is_shared or helm("template", target):
            for version in (OLD, NEW) if is_shared else (OLD,):
                helm("package", target, "--version", version, "--destination", site)
            others += [] if is_shared else [chart.name]
    helm("repo", "index", site)
    return others


def real_values(repositories: list[Path], archive: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Of each HelmRelease there that runs controllers with the shared chart, and that helm can render."""
    for file in sorted(file for it in repositories for file in it.rglob("helmrelease.yaml")):
        documents = []
        # PyYAML refuses an anchor that is defined twice.
        with contextlib.suppress(yaml.YAMLError):
            documents = list(yaml.safe_load_all(file.read_text()))
        for document in documents:
            values = (document or {}).get("spec", {}).get("values", {})
            if "controllers" in values and helm("template", archive, "--values=-", values=values):
                yield document["metadata"]["name"], values


def write_repository(repo: Path, url: str, releases: list[Release], version: str) -> None:
    source = {
        "apiVersion": "source.toolkit.fluxcd.io/v1",
        "kind": "HelmRepository",
        "metadata": {"name": "charts", "namespace": "flux-system"},
        "spec": {"url": url},
    }
    files = {"clusters/prod/source.yaml": yaml.safe_dump(source)}
    for release in releases:
        chart = {
            "chart": release.chart,
            "version": version if release.chart == SHARED else OLD,
            "sourceRef": {"kind": "HelmRepository", "name": "charts", "namespace": "flux-system"},
        }
        manifest = {
            "apiVersion": "helm.toolkit.fluxcd.io/v2",
            "kind": "HelmRelease",
            "metadata": {"name": release.name, "namespace": release.name},
            "spec": {"interval": "10m", "chart": {"spec": chart}, "values": release.values},
        }
        files[f"apps/{release.name}/release.yaml"] = yaml.safe_dump(manifest).replace("${", "$${")
        files[f"clusters/prod/{release.name}.yaml"] = owner(release.name, f"apps/{release.name}", "prod")
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", version)


def cost(commands: list[Command], directory: Path, env: dict[str, str]) -> tuple[float, float]:
    """Seconds on the clock, and of processor time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = run_once(commands, directory, env, may_fail=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(binary: Path, repo: Path, url: str, changed: list[Release], turns: int) -> None:
    scratch = repo.parent
    env = os.environ | {"HOME": str(scratch), "PRUNELINT_CACHE_DIR": str(scratch / "cache"), "NO_PROXY": "127.0.0.1"}
    check: Command = [binary, "check", "HEAD~1", "--fetch"]
    report = json.loads(
        subprocess.run([*check, "--format=json"], cwd=repo, env=env, capture_output=True, check=True).stdout
    )
    seen = {it["owner"] for it in report["changes"] if it["owner"].startswith("HelmRelease/")}
    if len(seen) != len(changed):
        raise SystemExit(f"only {len(seen)} of {len(changed)} releases were rendered: {report['findings']}")

    pulls: list[Command] = [["helm", "pull", "--repo", url, SHARED, "--version", it] for it in (OLD, NEW)]
    templates: list[Command] = []
    for release, version in itertools.product(changed, (OLD, NEW)):
        (scratch / f"{release.name}.json").write_text(json.dumps(release.values, default=str))
        archive, values = f"{SHARED}-{version}.tgz", f"{release.name}.json"
        templates.append(["helm", "template", release.name, archive, "-n", release.name, "-f", values])

    times: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for _ in range(turns):
        pulling, templating = (cost(it, scratch, env) for it in (pulls, templates))
        shutil.rmtree(scratch / "cache")
        cold, warm = (cost([check], repo, env) for _ in range(2))
        for at, clock in enumerate(("elapsed", "processor")):
            times.setdefault((clock, "cold"), []).append((cold[at], pulling[at] + templating[at]))
            times.setdefault((clock, "warm"), []).append((warm[at], templating[at]))
    print(f"{len(changed)} of {RELEASES} releases change\n")
    print("| time | cache | prunelint | helm | |\n| --- | --- | --- | --- | --- |")
    for (clock, cache), pairs in times.items():
        ours, theirs = (statistics.median(it) for it in zip(*pairs, strict=True))
        ratios = [theirs / ours for ours, theirs in pairs]
        spread = f"{statistics.median(ratios):.0f}x ({min(ratios):.0f} to {max(ratios):.0f})"
        print(f"| {clock} | {cache} | {ours * 1000:,.0f} ms | {theirs:.1f} s | {spread} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path, help=f"of chart repositories, one of them with {SHARED}")
    parser.add_argument(
        "--values-from", type=Path, nargs="+", required=True, help=f"Flux repositories that use {SHARED}"
    )
    parser.add_argument("--bin", type=Path, default=Path("target/release/prunelint"))
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="build the fleet in this new directory, and leave it there")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (arguments.keep or Path(temporary)).resolve()
        site, repo = scratch / "site", scratch / "fleet"
        others = [Release(name, name, {}) for name in publish(arguments.checkouts, scratch, site)]
        samples = list(real_values(arguments.values_from, site / f"{SHARED}-{OLD}.tgz"))
        if len(others) < CHARTS - 1 or not samples:
            raise SystemExit(f"found {len(others)} other charts, and {len(samples)} releases of {SHARED}")
        print(f"{len(samples)} distinct sets of values")
        numbered = zip(range(RELEASES - len(others)), itertools.cycle(samples))
        changed = [Release(f"{name}-{number}", SHARED, values) for number, (name, values) in numbered]

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SlowHandler, directory=site))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        git(scratch, "init", "-q", repo.name)
        for version in (OLD, NEW):
            write_repository(repo, url, changed + others, version)
        compare(arguments.bin.resolve(), repo, url, changed, arguments.turns)


if __name__ == "__main__":
    main()
