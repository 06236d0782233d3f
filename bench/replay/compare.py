"""Holds prunelint's plan, and a scenario's fates, against what the controllers did."""

import json
import subprocess
from collections.abc import Iterator
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from cases import Case, Observation
from git import ENVIRONMENT, git
from store import Json

LOST = {"deleted", "recreated"}
# The old half of a rotation is deleted, and the new half is added.
CERTAIN = {"deleted": {"deleted"}, "recreated": {"recreated"}, "rotated": {"deleted", "added"}}


class Fault(Enum):
    MISSED = "missed"
    SURVIVED = "survived"
    INEXACT = "inexact"
    # The controllers never created the object, so the case does not show its fate.
    ABSENT = "absent"


class Prediction(NamedTuple):
    fate: str
    is_race: bool


class Disagreement(NamedTuple):
    fault: Fault
    object: str
    predicted: str
    seen: str


def seen_fates(observation: Observation) -> dict[str, list[str]]:
    """For each object, its fate in each run. One that is lost only after the sequel or a manual sync is `deferred`."""
    names = sorted({name for run in observation.runs for name in run.steps[-1]})
    seen: dict[str, list[str]] = {name: [] for name in names}
    for run in observation.runs:
        for name in names:
            fate = run.steps[-1].get(name, "absent")
            seen[name].append("deferred" if fate == "kept" and run.eventually[name] in LOST else fate)
    return seen


def fault_of(predicted: Prediction | None, seen: set[str]) -> Fault | None:
    fate, is_race = predicted or ("kept", False)
    if seen == {"absent"} and (fate in CERTAIN or fate == "deferred"):
        return Fault.ABSENT
    if is_race:
        # Two orders need not show both ends of a race.
        return None
    if fate in CERTAIN:
        if not seen <= LOST | CERTAIN[fate]:
            return Fault.SURVIVED
        return None if seen <= CERTAIN[fate] else Fault.INEXACT
    if fate == "deferred":
        return Fault.MISSED if seen & LOST else None if seen == {"deferred"} else Fault.INEXACT
    return Fault.MISSED if seen & {*LOST, "deferred"} else None


def disagreements(predictions: dict[str, Prediction], seen: dict[str, list[str]]) -> Iterator[Disagreement]:
    for name in sorted(seen.keys() | predictions.keys()):
        predicted, fates = predictions.get(name), seen.get(name, ["absent"])
        if fault := fault_of(predicted, set(fates)):
            yield Disagreement(fault, name, predicted.fate if predicted else "no change", " | ".join(fates))


def run_prunelint(binary: Path, repository: Path, *arguments: str) -> tuple[int, Json]:
    command = [str(binary.resolve()), *arguments, "--format", "json"]
    done = subprocess.run(command, cwd=repository, env=ENVIRONMENT, capture_output=True, check=False)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{repository}: {done.stderr.decode()}")
    return done.returncode, json.loads(done.stdout or "{}")


def has_race(case: Case, binary: Path) -> bool:
    return any(it["race"] for it in run_prunelint(binary, case.repository, "check", "main..change")[1]["changes"])


def plan_of(case: Case, binary: Path, seen: dict[str, list[str]]) -> dict[str, Prediction]:
    plan = {}
    report = run_prunelint(binary, case.repository, "check", "main..change")[1]
    changes = report["changes"] + report.get("at_risk", [])
    # Of two entries for one object, the loss is the claim.
    for change in sorted(changes, key=lambda it: it["fate"] in {*LOST, "deferred"}):
        plan[change["object"]] = Prediction(change["fate"], change["race"])
    # What an earlier merge put off was reported then.
    if any("deferred" in fates and name not in plan for name, fates in seen.items()):
        earlier = git(case.repository, "rev-list", "-2", "main").split()[-1]
        for change in run_prunelint(binary, case.repository, "check", f"{earlier}..main")[1]["changes"]:
            if change["fate"] == "deferred" and "deferred" in seen.get(change["object"], []):
                plan.setdefault(change["object"], Prediction("deferred", False))
    rotated = {name[:-10] for name, it in plan.items() if it.fate == "rotated"}
    return {name: Prediction("rotated", False) for name in seen if name[:-10] in rotated} | plan


def expectation_of(case: Case, seen: dict[str, list[str]]) -> dict[str, Prediction]:
    """A pattern says that some object which it matches has the fate, and leaves the others free to have it."""
    expect = case.scenario["expect"]
    expected: dict[str, Prediction] = {}
    for pattern, fate in expect.get("fates", {}).items():
        prediction = Prediction(fate, pattern in expect.get("race", []))
        matches = [name for name in seen if fnmatchcase(name, pattern)]
        fitting = [name for name in matches if not fault_of(prediction, set(seen[name]))]
        expected |= dict.fromkeys(fitting or matches[:1] or [pattern], prediction)
    if "race" in expect:
        # What goes with the loser of a race is in `at_risk`, which a scenario does not list.
        racing = [name for name, fates in seen.items() if "kept" in fates and LOST & {*fates}]
        expected = dict.fromkeys(racing, Prediction("recreated", True)) | expected
    return expected
