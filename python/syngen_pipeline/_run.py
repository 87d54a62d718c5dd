"""Runs a pipeline in a process of its own.

A run takes over its process's signals and threads, and may need much memory. In a child, it behaves as the command
does, gives its memory back, and cannot take a notebook's kernel down with it.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from typing import Any

from . import _native
from ._arguments import StrPath, assignments, thread_count
from ._errors import Error, InputError, InternalError

# The child gets the parent's import path, whatever has been done to it.
CHILD = "import pickle, sys; sys.path[:], *job = pickle.load(sys.stdin.buffer); import {0}; {0}.child(*job)"


def run(
    pipeline: StrPath,
    overrides: Mapping[str, object] | None = None,
    *,
    until: str = "compact",
    threads: int | None = None,
    upgrade: bool = False,
    retrain: bool = False,
    refresh: bool = False,
    prune: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Brings a pipeline's output up to date, as `syngen-pipeline run` does, and returns the run's report.

    `overrides` maps dotted keys to values, as in `{"annotate.threshold": 0.9}`. The other arguments are the command's
    options of the same names. After Ctrl-C, the next run goes on where this one stopped.

    If some corpus files fail, the others are finished, and then `InputError` is raised with the `report`.
    """
    flags = {"upgrade": upgrade, "retrain": retrain, "refresh": refresh, "prune": prune, "progress": progress}
    return in_child(pipeline, overrides, show, until=until, threads=thread_count(threads), **flags)


def show(line: str) -> None:
    if sys.stderr:
        print(line, end="", file=sys.stderr, flush=True)


def in_child(
    pipeline: StrPath, overrides: Mapping[str, object] | None, on_line: Callable[[str], None], **options: object
) -> dict[str, Any]:
    """`on_line` gets each line of the run's standard error."""
    flags = {"upgrade": False, "retrain": False, "refresh": False, "prune": False, "progress": True, "threads": None}
    job = (sys.path, os.fspath(pipeline), {**flags, **options, "overrides": assignments(overrides)})
    with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as answer:
        pickle.dump(job, request)
        request.seek(0)
        command = [sys.executable, "-I", "-c", CHILD.format(__name__)]
        with subprocess.Popen(command, stdin=request, stdout=answer, stderr=subprocess.PIPE) as process:
            try:
                for line in process.stderr or ():
                    on_line(line.decode(errors="replace"))
            except BaseException:
                process.terminate()
                process.communicate()
                raise
        if process.returncode:
            raise InternalError(
                f"the run's process ended with status {process.returncode}; -9 may mean too little memory"
            )
        answer.seek(0)
        outcome: dict[str, Any] | BaseException = pickle.load(answer)
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def child(pipeline: str, options: Mapping[str, object]) -> None:
    outcome: object
    try:
        report, failure = _native.run(pipeline, options)
        outcome = json.loads(report)
        if failure:
            outcome = InputError(failure)
            outcome.report = json.loads(report)
    except (Error, TypeError, KeyboardInterrupt) as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)
