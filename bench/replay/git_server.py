"""Serves one repository over Git's smart HTTP protocol, on loopback."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from git import git, git_bytes
from revisions import SUBMODULE, Revision


def file_command(path: str, mode: str, text: bytes) -> bytes:
    if mode == SUBMODULE:
        return f"M {mode} {text.decode()} {path}\n".encode()
    return f"M {mode} inline {path}\ndata {len(text)}\n".encode() + text + b"\n"


class GitServer:
    def __init__(self, repository: Path) -> None:
        self.repository = repository
        self.tip = ""
        self.revisions: dict[str, Revision] = {}
        repository.mkdir()
        git(repository, "init", "-q", "--bare", "-b", "main")

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                refs = git_bytes(repository, "upload-pack", "--stateless-rpc", "--advertise-refs", ".")
                self.answer("advertisement", b"001e# service=git-upload-pack\n0000" + refs)

            def do_POST(self) -> None:
                wants = self.rfile.read(int(self.headers["Content-Length"]))
                wants = gzip.decompress(wants) if self.headers["Content-Encoding"] == "gzip" else wants
                self.answer("result", git_bytes(repository, "upload-pack", "--stateless-rpc", ".", stdin=wants))

            def answer(self, kind: str, body: bytes) -> None:
                self.send_response(200)
                self.send_header("Content-Type", f"application/x-git-upload-pack-{kind}")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                pass

        threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", 8000), Handler).serve_forever, daemon=True).start()

    def serve(self, history: list[Revision]) -> None:
        """Makes `main` and the tags exactly this history."""
        stream = b""
        for mark, revision in enumerate(history, 1):
            stream += f"commit refs/heads/main\nmark :{mark}\ncommitter replay <> {mark} +0000\ndata 0\n".encode()
            stream += b"deleteall\n"
            stream += b"".join(file_command(path, revision.modes[path], it) for path, it in revision.files.items())
            stream += "".join(f"\nreset refs/tags/{tag}\nfrom :{mark}\n" for tag in revision.tags).encode() + b"\n"
        for tag in [it for it in (self.repository / "refs/tags").rglob("*") if it.is_file()]:
            tag.unlink()
        git_bytes(self.repository, "fast-import", "--quiet", "--force", stdin=stream)
        self.tip = (self.repository / "refs/heads/main").read_text().strip()
        self.revisions[self.tip] = history[-1]
