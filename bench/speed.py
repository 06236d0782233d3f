#!/usr/bin/env python3
"""Time prunelint and its peers side by side, as whole processes. docs/benchmarks.md has the results."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fleet import git, write_fleet

Command = Sequence[str | Path]
Environment = dict[str, str] | None
# The peers template no chart either.
WITHOUT_HELM = os.environ | {"PATH": ""}
# Each command is repeated for this long, and the median is reported.
SAMPLE_SECONDS = 2.5
FORMATS = ("json", "markdown", "github", "sarif", "gitlab", "junit")
FLUX_LOCAL = {"onedr0p-home-ops": "kubernetes/flux/cluster"}


@dataclass
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.1f} ms"


def run_once(commands: Sequence[Command], directory: Path, env: Environment = None) -> float:
    start = time.perf_counter()
    for command in commands:
        done = subprocess.run(
            command, cwd=directory, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
        )
        if done.returncode not in (0, 1):
            raise SystemExit(f"{command} failed: {done.stderr.decode()}")
    return time.perf_counter() - start


def timed(command: Command, directory: Path, env: Environment) -> tuple[float, float]:
    """Seconds and peak megabytes. Through GNU time, because a child of this process would inherit its own peak."""
    wrapped = [shutil.which("time") or "time", "--format=%e %M", *command]
    done = subprocess.run(
        wrapped, cwd=directory, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
    )
    *_, seconds, kilobytes = done.stderr.split()
    return float(seconds), int(kilobytes) / 1024


def median_time(commands: Sequence[Command], directory: Path, env: Environment = None) -> float:
    times = [run_once(commands, directory, env)]
    while sum(times) < SAMPLE_SECONDS:
        times.append(run_once(commands, directory, env))
    return statistics.median(times)


def measure(command: Command, directory: Path, env: Environment = None) -> Cost:
    _, megabytes = timed(command, directory, env)
    return Cost(median_time([command], directory, env), megabytes)


def kustomize_loop(paths: Path, repo: Path, revision: str) -> float:
    """One pass over a checkout of `revision`; making the checkout is not counted."""
    git(repo, "checkout", "-q", revision)
    build = ["kustomize", "build", "--load-restrictor", "LoadRestrictionsNone"]
    commands = [[*build, path] for path in paths.read_text().splitlines()]
    seconds = median_time(commands, repo)
    git(repo, "checkout", "-q", "main")
    return seconds


def row(work: str, cost: Cost, comparison: str = "") -> None:
    print(f"| {work} | {cost} | {cost.megabytes:.0f} MB | {comparison} |", flush=True)


def against(cost: Cost, seconds: float, peer: str) -> str:
    return f"{seconds / cost.seconds:,.0f}x {peer} ({seconds:.2f} s)"


def repository(binary: Path, paths: Path, scratch: Path) -> None:
    name, repo = paths.stem, scratch / paths.stem
    git(scratch, "clone", "-q", str(paths.with_suffix(".bundle")), name)
    head, base = kustomize_loop(paths, repo, "main"), kustomize_loop(paths, repo, "main~1")
    print(f"\n{name}\n\n| work | time | memory | against |\n| --- | --- | --- | --- |")

    def ours(*arguments: str) -> Cost:
        return measure([binary, *arguments], repo, WITHOUT_HELM)

    check = ours("check", "HEAD~1")
    row("`check` of the last commit", check, against(check, base + head, "the loop over both sides"))
    if name in FLUX_LOCAL and shutil.which("flux-local"):
        peer = ["flux-local", "diff", "ks", "-A", "--path", FLUX_LOCAL[name], "--branch-orig", "HEAD~1"]
        row("the same", check, against(check, run_once([peer], repo), "`flux-local diff ks`"))
    render = ours("render", "HEAD")
    row("`render`", render, against(render, head, "the loop over one side"))

    def variant(work: str, cost: Cost) -> None:
        row(work, cost, f"{cost.seconds / check.seconds:.1f} times `check`")

    variant(
        "the slowest format",
        max((ours("check", "HEAD~1", "--format", it) for it in FORMATS), key=lambda it: it.seconds),
    )
    for arguments in (["audit"], ["diff", "HEAD~1"], ["tree"]):
        variant(f"`{arguments[0]}`", ours(*arguments))
    for arguments in (["check", "HEAD~1"], ["render", "HEAD"]):
        variant(f"`{arguments[0]}`, with `helm` on `PATH`", measure([binary, *arguments], repo))
    history = Cost(*timed([binary, "history"], repo, WITHOUT_HELM))
    commits = git(repo, "rev-list", "--count", "HEAD")
    row(f"`history`, {commits} commits", history, f"{history.seconds / head:.1f} passes of the loop")

    git(repo, "repack", "-qadf", "--depth=4095", "--window=250")
    variant("`check`, deeply deltified", ours("check", "HEAD~1"))
    loosen(repo)
    variant("`check`, loose objects", ours("check", "HEAD~1"))
    git(repo, "repack", "-qad")
    git(repo, "reset", "-q", "--soft", "HEAD~1")
    git(repo, "update-ref", "refs/remotes/origin/main", "HEAD")
    git(repo, "status", "--short")
    variant("`check --staged`", ours("check", "--staged"))
    variant("`check` of the work tree", ours("check"))


def loosen(repo: Path) -> None:
    packs = repo / ".git/objects/pack"
    contents = [pack.read_bytes() for pack in packs.glob("*.pack")]
    shutil.rmtree(packs)
    for content in contents:
        subprocess.run(["git", "unpack-objects", "-q"], cwd=repo, input=content, check=True)


def generated(binary: Path, scratch: Path) -> None:
    print("\ngenerated fleets\n\n| work | time | memory | against |\n| --- | --- | --- | --- |")
    fleets = [write_fleet(scratch / f"fleet-{clusters}", clusters) for clusters in (5, 50)]
    for work, arguments in (
        ("`check`, one file", ["check", "main..one-file"]),
        ("`check`, the base of every owner", ["check", "main..shared-base"]),
        ("`check`, a line dropped from that base", ["check", "main..dropped-line"]),
        ("`render`", ["render", "main"]),
    ):
        small, large = (measure([binary, *arguments], fleet) for fleet in fleets)
        ratios = (
            f"{large.seconds / small.seconds:.1f} times the time, {large.megabytes / small.megabytes:.1f} the memory"
        )
        row(work, large, f"{ratios} of a tenth ({small})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="NAME.paths files, each beside its NAME.bundle")
    parser.add_argument("--bin", type=Path, default=Path("target/release/prunelint"))
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as scratch:
        for paths in arguments.paths:
            repository(arguments.bin.resolve(), paths.resolve(), Path(scratch))
        generated(arguments.bin.resolve(), Path(scratch))


if __name__ == "__main__":
    main()
