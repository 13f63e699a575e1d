"""Runs the executable, and keeps what it found."""

from __future__ import annotations

import html
import json
import os
import shutil
import subprocess
import tempfile
import weakref
from pathlib import Path
from typing import Any

from ._arrays import Allocations
from ._launch import Launch
from ._scenario import FILE_NAME, write_scenario


class ExecutableNotFoundError(FileNotFoundError):
    """The package does its work through the `stridescope` executable, which is installed apart from it."""


def _find_executable() -> str:
    chosen = os.environ.get("STRIDESCOPE")
    found = shutil.which(chosen or "stridescope")
    if found is None:
        raise ExecutableNotFoundError(
            f"$STRIDESCOPE is {chosen}, which is no executable"
            if chosen
            else "there is no `stridescope` on PATH: install it, or give its path in $STRIDESCOPE"
        )
    return os.path.abspath(found)


class Run:
    """One checked launch. `report` is the whole JSON report, and str() gives the text report."""

    def __init__(self, launch: Launch, allocations: Allocations, options: list[str]) -> None:
        self._executable = _find_executable()
        self._options = [*options, *launch.options]
        self._folder = Path(tempfile.mkdtemp(prefix="stridescope-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        write_scenario(self._folder, launch, allocations)
        self.report: dict[str, Any] = json.loads(self._check("--format", "json", "--save-buffers", "results"))
        if "error" in self.report:
            # Its place is in the scenario, which the user never saw.
            raise ValueError(self.report["error"]["message"])
        self.verdict: str = self.report["verdict"]
        self.findings: list[dict[str, Any]] = self.report["findings"]
        for allocation in allocations.all if self.verdict != "none" else []:
            result = (self._folder / "results" / f"{allocation.name}.bin").read_bytes()
            if result != (self._folder / f"{allocation.name}.raw").read_bytes():
                allocation.write(result)

    def _execute(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self._executable, *words, *self._options],
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )

    def _check(self, *words: str) -> str:
        ended = self._execute("check", FILE_NAME, *words)
        if not ended.stdout:
            raise ValueError(ended.stderr.strip() or f"stridescope ended with the status {ended.returncode}")
        return ended.stdout

    def assert_clean(self) -> None:
        """Raises AssertionError with the text report, unless the verdict is "clean"."""
        __tracebackhide__ = True
        if self.verdict != "clean":
            raise AssertionError(str(self))

    def show(self) -> None:
        """Opens the window, and returns when it is closed."""
        ended = self._execute(FILE_NAME)
        if ended.returncode != 0:
            raise RuntimeError(ended.stderr.strip())

    def page(self) -> str:
        """The interactive page, as one file of HTML."""
        return self._check("--format", "html")

    def __str__(self) -> str:
        return self._check()

    def __repr__(self) -> str:
        codes = ", ".join(finding["code"] for finding in self.findings)
        return f"<Run {self.verdict}: {codes or 'no findings'}>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{html.escape(self.page())}" sandbox="allow-scripts" title="Stridescope" '
            'style="width: 100%; height: 640px; border: 0"></iframe>'
        )
