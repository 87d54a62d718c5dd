"""A model's files, for a copy of a tagger in another process."""

import mmap
import os
import weakref
from pathlib import Path

CARD = "model.json"


class ModelFiles:
    """Keeps the files open, so that they can be read even after a run has replaced the model."""

    def __init__(self, folder: Path, names: list[str]) -> None:
        self.folder = folder.absolute()
        self._open: dict[str, int] = {}
        weakref.finalize(self, _close, self._open)
        # The index and the checksums can be made again, so a model may lack them.
        for name in filter(lambda name: (folder / name).exists(), names):
            self._open[name] = os.open(folder / name, os.O_RDONLY)

    def are_in_folder(self) -> bool:
        card = self.folder / CARD
        return card.exists() and os.path.samestat(card.stat(), os.fstat(self._open[CARD]))

    def read(self) -> dict[str, bytes]:
        # A map has no position that threads and forked children would share.
        return {name: bytes(mmap.mmap(file, 0, access=mmap.ACCESS_READ)) for name, file in self._open.items()}


def _close(files: dict[str, int]) -> None:
    for file in files.values():
        os.close(file)
