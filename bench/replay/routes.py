"""Makes a case of the merges that `prunelint migrate` gives for another case."""

import json
from pathlib import Path

from cases import Case, Observation
from compare import LOST, run_prunelint
from git import commit, git
from scenarios import start_afresh


def add_route(case: Case, binary: Path) -> Case | None:
    """Nothing if there is no route, or if the change needs none."""
    status, answer = run_prunelint(binary, case.repository, "migrate", "main..change")
    if status != 0 or len(answer["steps"]) < 2:
        return None
    route = Case(case.directory, f"migrate/{case.name.replace('/', '.')}")
    scenario = {"about": "; ".join(it["title"] for it in answer["steps"]), "route": answer["steps"]}
    if route.is_built_from(scenario):
        return route
    start_afresh(route)
    git(route.repository, "clone", "-q", "--template=", "--branch", "main", str(case.repository.resolve()), ".")
    git(route.repository, "remote", "set-url", "origin", git(case.repository, "remote", "get-url", "origin"))
    git(route.repository, "checkout", "-q", "-b", "change")
    for step in answer["steps"]:
        git(route.repository, "apply", "--allow-empty", stdin=step["patch"])
        commit(route.repository, step["title"])
    (route.path / "scenario.json").write_text(json.dumps(scenario))
    return route


def claims_of(observation: Observation) -> dict[str, bool]:
    """For each claim at base, whether it has its UID after the last step in every order."""
    names = [it for it, fate in observation.runs[0].steps[0].items() if fate != "added"]
    claims = [it for it in names if it.startswith("PersistentVolumeClaim/")]
    return {it: not any(run.eventually[it] in LOST for run in observation.runs) for it in claims}
