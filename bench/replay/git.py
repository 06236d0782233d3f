"""Runs Git, with no user's settings and a fixed author and date, so that equal histories have equal ids."""

import os
import subprocess
from pathlib import Path

IDENTITY = {"NAME": "replay", "EMAIL": "replay@example.com", "DATE": "2026-01-01T00:00:00Z"}
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in IDENTITY.items()},
}


def git_bytes(repository: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    command = ["git", *arguments]
    return subprocess.run(command, cwd=repository, env=ENVIRONMENT, input=stdin, capture_output=True, check=True).stdout


def git(repository: Path, *arguments: str, stdin: str = "") -> str:
    return git_bytes(repository, *arguments, stdin=stdin.encode()).decode(errors="replace").strip()


def commit(repository: Path, message: str) -> None:
    git(repository, "add", "-A")
    git(repository, "commit", "-q", "--allow-empty", "-m", message)
