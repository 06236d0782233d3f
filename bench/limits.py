#!/usr/bin/env python3
"""Time the refusal of changes that ask for too much, under `ulimit`. docs/benchmarks.md has the results."""

import argparse
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from fleet import git
from oversized import CONFIG, ORIGIN, PAST_ONE_LIMIT, UNDER_MANY_LIMITS, Tree

EXAMPLE = Path(__file__).parent.parent / "examples/fleet"
SECONDS, MEGABYTES = 5, 500


def commit(repo: Path, change: Tree) -> None:
    """The example fleet, and then `change`. Base has the config too, since policy is taken from there."""
    shutil.copytree(EXAMPLE, repo)
    git(repo, "init", "-q", "-b", "main")
    git(repo, "remote", "add", "origin", ORIGIN)
    for tree in ({name: text for name, text in change.items() if name == CONFIG}, change):
        for name, text in tree.items():
            (repo / name).parent.mkdir(parents=True, exist_ok=True)
            (repo / name).write_text(text)
        git(repo, "add", "-A")
        git(repo, "commit", "-q", "--allow-empty", "-m", "Change")


def is_refused_in_time(binary: Path, name: str, repo: Path) -> bool:
    space = MEGABYTES * 1000
    script = f'ulimit -v {space} && ulimit -t 20 && exec time --format="%e %M" "$0" check HEAD~1 --format json'
    done = subprocess.run(["sh", "-c", script, binary], cwd=repo, capture_output=True, text=True, check=False)
    *_, elapsed, kilobytes = done.stderr.split()
    seconds, megabytes = float(elapsed), int(kilobytes) / 1000
    limit = re.search(r"(limit of|past the limit|memory allocation)[^\"\n]*", done.stdout + done.stderr)
    holds = done.returncode in (1, 2) and limit is not None and seconds <= SECONDS and megabytes <= MEGABYTES
    reason = (limit[0] if limit else " ".join(done.stderr.split()))[:60]
    print(f"| {name} | {done.returncode} | {seconds} s | {megabytes:.0f} MB | {'' if holds else 'MISSED: '}{reason} |")
    return holds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default="", help="only the changes with this in their name")
    parser.add_argument("--bin", type=Path, default=Path("target/release/prunelint"))
    parser.add_argument("--keep", type=Path, help="a directory in which the repositories stay for the next run")
    arguments = parser.parse_args()
    print("| change | status | time | memory | refusal |\n| --- | --- | --- | --- | --- |")
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, change in (PAST_ONE_LIMIT | UNDER_MANY_LIMITS).items():
            if arguments.text in name:
                repo = (arguments.keep or Path(scratch)) / name.replace(" ", "-")
                if not repo.exists():
                    commit(repo, change())
                results.append(is_refused_in_time(arguments.bin.resolve(), name, repo))
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
