"""A git repository that is served on loopback."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path

from .process import Process, free_port
from .programs import quietly


class Repository:
    """The work tree is `path`, and its branch is main."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        port = free_port()
        self.path = path
        self.url = f"git://127.0.0.1:{port}/{path.name}"
        quietly(["git", "init", "--initial-branch=main", str(path)])
        for key, value in (("user.name", "Test bed"), ("user.email", "bed@example.com"), ("commit.gpgSign", "false")):
            self.git("config", key, value)
        daemon = Path(self.git("--exec-path")) / "git-daemon"
        flags = ["--listen=127.0.0.1", f"--port={port}", "--export-all", f"--base-path={path.parent}"]
        # Beyond 32 it would drop connections, and Argo CD opens that many.
        flags.append("--max-connections=0")
        stack.callback(Process([str(daemon), *flags], path.parent / "git.log").kill)

    def git(self, *arguments: str) -> str:
        return quietly(["git", "-C", str(self.path), *arguments]).strip()

    def write(self, name: str, text: str) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def commit(self, message: str) -> str:
        """Commits the whole work tree, and returns the commit's id."""
        self.git("add", "--all")
        self.git("commit", f"--message={message}")
        return self.git("rev-parse", "HEAD")
