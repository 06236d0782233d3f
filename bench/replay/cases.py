"""Cases and their observations on disk: `DIR/cases/NAME/` has a repository, `DIR/observations/` what was seen."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import revisions
from revisions import Revision
from store import Json

# The file that a scenario's `idle` commits change.
IDLE_FILE = "notes.txt"


@dataclass
class Run:
    """Fates are `kept`, `added`, `deleted` or `recreated`, always since base."""

    order: str
    steps: list[dict[str, str]]
    eventually: dict[str, str]
    complaints_at_base: list[str]
    complaints_at_head: list[str]


@dataclass
class Observation:
    versions: dict[str, str]
    runs: list[Run]


def without_idle(history: list[Revision]) -> list[Revision]:
    def manifests(revision: Revision) -> dict[str, bytes]:
        return {path: text for path, text in revision.files.items() if path != IDLE_FILE}

    return history[:1] + [new for old, new in pairwise(history) if new.tags or manifests(old) != manifests(new)]


class Case:
    """A repository with its base on `main` and its merges on `change`, and the scenario that it was built from."""

    def __init__(self, directory: Path, name: str) -> None:
        self.directory, self.name = directory, name
        self.path = directory / "cases" / name
        self.repository = self.path / "repository"

    @cached_property
    def scenario(self) -> Json:
        scenario: Json = json.loads((self.path / "scenario.json").read_text())
        return scenario

    @property
    def has_prediction(self) -> bool:
        """A scenario that only runs `migrate` is replayed through its route."""
        return "expect" not in self.scenario or "fates" in self.scenario["expect"]

    def is_built_from(self, scenario: Json) -> bool:
        return (self.path / "scenario.json").exists() and self.scenario == scenario

    @cached_property
    def base(self) -> list[Revision]:
        history = without_idle(revisions.read(self.repository, "main"))
        # An owner that is suspended in the first commit stands for one that ran before.
        running = history[0].resumed()
        return history if running.files == history[0].files else [running, *history]

    @cached_property
    def merges(self) -> list[Revision]:
        commits = revisions.read(self.repository, "main..change")
        return commits if self.scenario.get("route") else commits[-1:]

    def sequel(self) -> Revision | None:
        """A later commit that resumes all owners, releases the charts that changed and moves the tags, if any."""
        base, head = self.base[-1], self.merges[-1]
        charts = tuple(path.removesuffix("Chart.yaml") for path in head.files if path.endswith("/Chart.yaml"))
        sequel = head.resumed()
        if any(path.startswith(charts) for path, _ in base.files.items() ^ head.files.items()):
            sequel = sequel.with_charts_released()
        tags = tuple(tag for it in self.base for tag in it.tags)
        return replace(sequel, tags=tags) if tags or sequel.files != head.files else None

    @cached_property
    def observation_file(self) -> Path:
        """Cases with the same files share one."""
        if not (self.path / "digest").exists():
            (self.path / "digest").write_text(hashlib.sha256(repr((self.base, self.merges)).encode()).hexdigest()[:20])
        return self.directory / "observations" / f"{(self.path / 'digest').read_text()}.json"

    def observation(self) -> Observation | None:
        if not self.observation_file.exists():
            return None
        saved = json.loads(self.observation_file.read_text())
        return Observation(saved["versions"], [Run(**it) for it in saved["runs"]])

    def save(self, observation: Observation) -> None:
        self.observation_file.parent.mkdir(exist_ok=True)
        self.observation_file.write_text(json.dumps(asdict(observation), indent=1))


def matching(directory: Path, patterns: list[str]) -> list[Case]:
    names = sorted(f"{it.parent.parent.name}/{it.parent.name}" for it in directory.glob("cases/*/*/scenario.json"))
    return [Case(directory, name) for name in names if any(fnmatchcase(name, it) for it in patterns or ["*"])]
