"""Progress on `sys.stderr`, which a notebook shows under the cell."""

import sys
import time
from datetime import timedelta

from ._arguments import thread_count

PATIENCE = 2.0
"""Work that ends within so many seconds shows nothing."""


class Job:
    """Long work of the compiled module, which reads `threads` and calls `show`."""

    def __init__(self, label: str, threads: int | None, progress: bool) -> None:
        self.threads = thread_count(threads)
        self.show = self._show if progress and sys.stderr else None
        self._label = label
        self._start = time.monotonic()
        self._next = self._start + PATIENCE
        self._width = 0

    def _show(self, share: float) -> None:
        now = time.monotonic()
        if now < self._next:
            return
        line = f"{self._label}: {share:.0%}"
        if share:
            line += f", {timedelta(seconds=round((now - self._start) * (1 - share) / share))} left"
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            self._next, self._width = now + 0.5, max(self._width, len(line))
            print("\r" + line.ljust(self._width), end="", file=sys.stderr, flush=True)
        else:
            self._next = now + 20
            print(line, file=sys.stderr, flush=True)

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)
