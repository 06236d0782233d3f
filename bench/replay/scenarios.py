"""Builds a scenario's repository. tests/scenarios/README.md has the format."""

import json
import shutil
from pathlib import Path

from cases import Case
from git import commit, git
from store import Json


def place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def take(repository: Path, steps: list[Json]) -> None:
    for step in steps:
        match next(iter(step.items())):
            case "write", files:
                for name, text in files.items():
                    place(repository / name).write_bytes(text.encode())
            case "edit", [name, old, new]:
                (repository / name).write_bytes((repository / name).read_bytes().replace(old.encode(), new.encode(), 1))
            case "append", [name, text]:
                (repository / name).write_bytes((repository / name).read_bytes() + text.encode())
            case "repeat", [name, count, text]:
                place(repository / name).write_text("".join(text.replace("%N", str(n + 1)) for n in range(count)))
            case "move", [old, new]:
                (repository / old).rename(place(repository / new))
            case "remove", name:
                git(repository, "add", "-A")
                git(repository, "rm", "-rqf", name)
            case "link", [name, target]:
                place(repository / name).symlink_to(target)
            case "commit", message:
                commit(repository, message)
            case "idle", count:
                for number in range(count):
                    (repository / "notes.txt").write_text(str(number))
                    commit(repository, "Unrelated")
            case "git", arguments:
                git(repository, *arguments)
            case _:
                raise ValueError(f"unknown step {step}")


def start_afresh(case: Case) -> None:
    shutil.rmtree(case.path, ignore_errors=True)
    case.repository.mkdir(parents=True)


def build(case: Case, scenario: Json, fixtures: Path) -> None:
    """Leaves the base on `main` and the head on `change`."""
    if case.is_built_from(scenario):
        return
    start_afresh(case)
    repository = case.repository
    if scenario["from"] != "nothing":
        fixture = fixtures / scenario["from"]
        for file in (it for it in fixture.rglob("*") if it.is_file()):
            place(repository / file.relative_to(fixture)).write_bytes(file.read_bytes())
    git(repository, "init", "-q", "--template=", "-b", "main")
    git(repository, "remote", "add", "origin", "https://git.example.com/acme/fleet.git")
    take(repository, scenario.get("base", []))
    commit(repository, "Base")
    git(repository, "checkout", "-q", "-b", "change")
    take(repository, scenario.get("head", []))
    if "--staged" not in scenario.get("run", []):
        git(repository, "add", "-A")
    git(repository, "commit", "-q", "--allow-empty", "-m", scenario.get("message", "Change"))
    (case.path / "scenario.json").write_text(json.dumps(scenario))
