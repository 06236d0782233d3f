"""A case's commits as files in memory, with this repository's URL pointing at the replay's Git server."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import yaml
from git import git, git_bytes
from store import Json

SERVED_URL = b"http://127.0.0.1:8000/acme/fleet"
THIS_REPOSITORY = re.compile(rb"(?:https://|ssh://git@|git@)git\.example\.com[:/]+acme/fleet")
ADDRESS = re.compile(rb"\b(?:\w+://|git@)[^\s\"',}]+")
LOCAL_ADDRESSES = (SERVED_URL, b"https://kubernetes.default.svc")
SUSPENSION = re.compile(rb"((?:suspend|skip-reconcile): ['\"]?)true")
CHART_VERSION = re.compile(rb"(?m)^(version: \d+\.\d+\.)")
NAMESPACE = re.compile(rb"\b(?:namespace|targetNamespace): ['\"]?([a-z][a-z0-9-]*[a-z0-9])['\"]?[\s,}]")
SUBMODULE, SYMLINK = "160000", "120000"


@dataclass(frozen=True)
class Revision:
    files: dict[str, bytes]
    modes: dict[str, str]
    tags: tuple[str, ...]

    def edited(self, edit: Callable[[str, bytes], bytes]) -> "Revision":
        return replace(self, files={path: edit(path, text) for path, text in self.files.items()}, tags=())

    def resumed(self) -> "Revision":
        return self.edited(lambda _, text: SUSPENSION.sub(rb"\1false", text))

    def with_charts_released(self) -> "Revision":
        return self.edited(
            lambda path, text: CHART_VERSION.sub(rb"\g<1>9", text) if path.endswith("/Chart.yaml") else text
        )

    def documents(self, containing: bytes) -> Iterator[Json]:
        for path, text in self.files.items():
            if path.endswith(".yaml") and containing in text:
                try:
                    yield from (it for it in list(yaml.load_all(text, yaml.CSafeLoader)) if isinstance(it, dict))
                except yaml.YAMLError:
                    continue

    def self_contained(self, directory: str) -> list[tuple[str, bytes]] | None:
        """All the files that a build of `directory` can read, unless something in it may lead outside."""
        prefix = f"{posixpath.normpath(directory)}/"
        own = [it for it in self.files.items() if it[0].startswith(prefix) or it[0].endswith(".sourceignore")]
        leads_outside = any(b".." in text or self.modes[path] == SYMLINK for path, text in own)
        return own if any(path.startswith(prefix) for path, _ in own) and not leads_outside else None

    def other_addresses(self) -> list[str]:
        found = (address for text in self.files.values() for address in ADDRESS.findall(text))
        return [it.decode() for it in found if not it.startswith(LOCAL_ADDRESSES)]

    def namespaces(self) -> set[str]:
        return {name.decode() for text in self.files.values() for name in NAMESPACE.findall(text)}


def read(repository: Path, commits: str) -> list[Revision]:
    """The first-parent commits of a range, oldest first."""
    revisions = []
    log = git(repository, "log", "--first-parent", "--reverse", "--decorate-refs=refs/tags", "--format=%H %D", commits)
    for line in log.splitlines():
        rows = [
            re.split(r"\s", it, maxsplit=3) for it in git(repository, "ls-tree", "-rz", line[:40]).split("\0") if it
        ]
        blobs = "".join(f"{blob}\n" for mode, _, blob, _ in rows if mode != SUBMODULE)
        batch, files = git_bytes(repository, "cat-file", "--batch", stdin=blobs.encode()), {}
        for mode, _, blob, path in rows:
            if mode == SUBMODULE:
                files[path] = blob.encode()
                continue
            header, batch = batch.split(b"\n", 1)
            size = int(header.split()[2])
            files[path], batch = THIS_REPOSITORY.sub(SERVED_URL, batch[:size]), batch[size + 1 :]
        modes = {path: mode for mode, _, _, path in rows}
        revisions.append(Revision(files, modes, tuple(re.findall(r"tag: ([^,]+)", line))))
    return revisions
