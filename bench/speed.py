#!/usr/bin/env python3
"""Time prunelint and its peers side by side, as whole processes. docs/benchmarks.md has the results."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fleet import git, write_fleet, write_hub

Command = Sequence[str | Path]
Environment = dict[str, str] | None
# Each command is repeated for this long and at least this often, and the median is reported.
SAMPLE_SECONDS, SAMPLE_RUNS = 2.5, 5
# A shared machine's speed drifts, so a peer and prunelint take turns: for this long, and at least this often.
TURNS_SECONDS, TURNS, TURN_SECONDS = 20, 3, 0.5
FORMATS = ("json", "markdown", "github", "sarif", "gitlab", "junit")
FLUX_LOCAL = {"onedr0p-home-ops": "kubernetes/flux/cluster"}


@dataclass
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.1f} ms"


def run_once(commands: Sequence[Command], directory: Path, env: Environment = None, may_fail: bool = True) -> float:
    start = time.perf_counter()
    for command in commands:
        done = subprocess.run(
            command, cwd=directory, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
        )
        if done.returncode not in (0, int(may_fail)):
            raise SystemExit(f"{command} failed: {done.stderr.decode()}")
    return time.perf_counter() - start


def timed(command: Command, directory: Path) -> tuple[float, float]:
    """Seconds and peak megabytes. Through GNU time, because a child of this process would inherit its own peak."""
    wrapped = [shutil.which("time") or "time", "--format=%e %M", *command]
    done = subprocess.run(wrapped, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    *_, seconds, kilobytes = done.stderr.split()
    return float(seconds), int(kilobytes) / 1024


def sample(command: Command, directory: Path, seconds: float = SAMPLE_SECONDS) -> list[float]:
    times: list[float] = []
    while len(times) < SAMPLE_RUNS or sum(times) < seconds:
        times.append(run_once([command], directory))
    return times


def measure(command: Command, directory: Path) -> Cost:
    _, megabytes = timed(command, directory)
    return Cost(statistics.median(sample(command, directory)), megabytes)


def kustomize_loop(paths: Path, checkout: Path) -> float:
    build = ["kustomize", "build", "--load-restrictor", "LoadRestrictionsNone"]
    return run_once([[*build, path] for path in paths.read_text().splitlines()], checkout)


def row(work: str, cost: Cost, comparison: str = "") -> None:
    print(f"| {work} | {cost} | {cost.megabytes:.0f} MB | {comparison} |", flush=True)


def compare(work: str, command: Command, repo: Path, peer: str, run_peer: Callable[[], float]) -> tuple[Cost, float]:
    """Prints a row, and gives the median costs of `command` and of the peer."""
    turns: list[tuple[float, float]] = []
    # A virtual machine takes back memory that has lain idle, so the first run of a turn pays to get it again.
    first_ratios: list[float] = []
    while len(turns) < TURNS or sum(theirs for theirs, _ in turns) < TURNS_SECONDS:
        peer_seconds, times = run_peer(), sample(command, repo, TURN_SECONDS)
        turns.append((peer_seconds, statistics.median(times)))
        first_ratios.append(peer_seconds / times[0])
    ratios = [theirs / ours for theirs, ours in turns]
    theirs, ours = (statistics.median(times) for times in zip(*turns, strict=True))
    cost = Cost(ours, timed(command, repo)[1])
    spread = f"{min(ratios):,.0f} to {max(ratios):,.0f} in {len(turns)} turns"
    spread += f"; first run {statistics.median(first_ratios):,.0f}x"
    row(work, cost, f"{statistics.median(ratios):,.0f}x {peer} ({theirs:.2f} s; {spread})")
    return cost, theirs


def repository(binary: Path, paths: Path, scratch: Path) -> None:
    name, repo = paths.stem, scratch / paths.stem
    git(scratch, "clone", "-q", str(paths.with_suffix(".bundle")), name)
    base = scratch / f"{name}-base"
    git(scratch, "clone", "-q", name, base.name)
    git(base, "checkout", "-q", "HEAD~1")
    print(f"\n{name}\n\n| work | time | memory | against |\n| --- | --- | --- | --- |")

    def ours(*arguments: str) -> Cost:
        return measure([binary, *arguments], repo)

    def loop(*checkouts: Path) -> Callable[[], float]:
        return lambda: sum(kustomize_loop(paths, checkout) for checkout in checkouts)

    gate: Command = [binary, "check", "HEAD~1"]
    check, _ = compare("`check` of the last commit", gate, repo, "the loop over both sides", loop(base, repo))
    if name in FLUX_LOCAL and shutil.which("flux-local"):
        peer = ["flux-local", "diff", "ks", "-A", "--path", FLUX_LOCAL[name], "--branch-orig", "HEAD~1"]
        compare("the same", gate, repo, "`flux-local diff ks`", lambda: run_once([peer], repo, may_fail=False))
    _, head = compare("`render`", [binary, "render", "HEAD"], repo, "the loop over one side", loop(repo))

    def variant(work: str, cost: Cost) -> None:
        row(work, cost, f"{cost.seconds / check.seconds:.1f} times `check`")

    variant(
        "the slowest format",
        max((ours("check", "HEAD~1", "--format", it) for it in FORMATS), key=lambda it: it.seconds),
    )
    for arguments in (["audit"], ["diff", "HEAD~1"], ["tree"]):
        variant(f"`{arguments[0]}`", ours(*arguments))
    history = Cost(*timed([binary, "history"], repo))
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
    hubs = [write_hub(scratch / f"hub-{clusters}", clusters) for clusters in (50, 500)]
    for work, repos, arguments in (
        ("`check`, one file", fleets, ["check", "main..one-file"]),
        ("`check`, the base of every owner", fleets, ["check", "main..shared-base"]),
        ("`check`, a line dropped from that base", fleets, ["check", "main..dropped-line"]),
        ("the same, `--cluster`", fleets, ["check", "main..dropped-line", "--cluster", "clusters/cluster1"]),
        ("`render`", fleets, ["render", "main"]),
        ("`check` of the hub, every object changed", hubs, ["check", "main..bump"]),
        ("the same, `--cluster`", hubs, ["check", "main..bump", "--cluster", "edge1"]),
        ("`check` of the hub, a line dropped from every app", hubs, ["check", "main..dropped-line"]),
    ):
        small, large = (measure([binary, *arguments], repo) for repo in repos)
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
