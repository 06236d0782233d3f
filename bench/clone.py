"""A clone, read through Git and through prunelint, with no checkout."""

import json
import os
import posixpath
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import yaml


class Loader(yaml.CSafeLoader):
    """Reads `=` as the string that Kubernetes takes it for."""


Loader.add_constructor("tag:yaml.org,2002:value", lambda _, node: "=")


class Clone:
    def __init__(self, path: Path, binary: Path) -> None:
        self.path, self.binary = path, binary.resolve()
        command = ["git", "cat-file", "--batch"]
        self.reader = subprocess.Popen(command, cwd=path, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.parsed: dict[str, list[dict[str, Any]]] = {}

    def git(self, *arguments: str, text: str = "", **environment: str) -> str:
        env = os.environ | environment
        command = ["git", *arguments]
        done = subprocess.run(command, cwd=self.path, input=text.encode(), env=env, capture_output=True, check=True)
        return done.stdout.decode(errors="replace").strip()

    def prunelint(self, *arguments: str, **environment: str) -> Any:
        command = [str(self.binary), *arguments, "--format", "json"]
        done = subprocess.run(command, cwd=self.path, env=os.environ | environment, capture_output=True, check=False)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"{command}: {done.stderr.decode()}")
        return json.loads(done.stdout)

    def blob(self, blob: str) -> bytes:
        assert self.reader.stdin and self.reader.stdout
        self.reader.stdin.write(f"{blob}\n".encode())
        self.reader.stdin.flush()
        return self.reader.stdout.read(int(self.reader.stdout.readline().split()[2]) + 1)[:-1]

    def documents(self, blob: str) -> list[dict[str, Any]]:
        if blob not in self.parsed:
            try:
                self.parsed[blob] = [it for it in yaml.load_all(self.blob(blob), Loader) if isinstance(it, dict)]
            except yaml.YAMLError:
                self.parsed[blob] = []
        return self.parsed[blob]

    def commit_with(self, file: str, text: str) -> str:
        """A child of HEAD, on no branch, in which `file` holds `text`."""
        blob = self.git("hash-object", "-w", "--stdin", text=text)
        with tempfile.TemporaryDirectory() as directory:
            index = f"{directory}/index"
            self.git("read-tree", "HEAD", GIT_INDEX_FILE=index)
            self.git("update-index", "--cacheinfo", f"100644,{blob},{file}", GIT_INDEX_FILE=index)
            tree = self.git("write-tree", GIT_INDEX_FILE=index)
        author = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        return self.git(*author, "commit-tree", tree, "-p", "HEAD", "-m", "Mutation")


class Tree:
    """The files of one commit."""

    def __init__(self, clone: Clone, commit: str) -> None:
        self.clone = clone
        self.blobs: dict[str, str] = {}
        self.children: dict[str, list[str]] = defaultdict(list)
        for row in filter(None, clone.git("ls-tree", "-r", "-t", "-z", commit).split("\0")):
            facts, path = row.split("\t", 1)
            self.children[posixpath.dirname(path) or "."].append(path)
            if facts.split()[1] == "blob":
                self.blobs[path] = facts.split()[2]

    def text(self, path: str) -> str:
        return self.clone.blob(self.blobs[path]).decode(errors="replace")
