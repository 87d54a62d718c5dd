"""The `Tagger`."""

import json
import os
import re
import tempfile
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from typing import Any, TypeVar, cast

from . import _frames, _native, _run
from ._arguments import StrPath, assignments, count
from ._model_files import ModelFiles
from ._progress import PATIENCE, Job
from ._results import Link, Mention, Mentions

Frame = TypeVar("Frame")
Source = StrPath | Mapping[str, object]
SURROGATE = re.compile("[\ud800-\udfff]")


class Tagger:
    """Finds and links concepts in texts. Threads may share one, and it can be pickled."""

    __module__ = "syngen_pipeline"

    def __init__(self, model: StrPath) -> None:
        """Opens the `model` folder of a pipeline's output, with the default `annotate` settings."""
        self._open(lambda: _native.Tagger.open(os.fspath(model), None))

    @classmethod
    def from_pipeline(cls, pipeline: StrPath, overrides: Mapping[str, object] | None = None) -> "Tagger":
        """Opens a pipeline's model with its settings and corrections, so that it finds what `run` finds.

        It never trains a network. `overrides` are as for `run`.
        """
        return cls.__new__(cls)._open(lambda: _native.Tagger.from_pipeline(os.fspath(pipeline), assignments(overrides)))

    @classmethod
    def from_dictionary(
        cls,
        dictionaries: Mapping[str, Source | Sequence[Source]],
        overrides: Mapping[str, object] | None = None,
        *,
        corpus: StrPath | Sequence[StrPath] | None = None,
    ) -> "Tagger":
        """Matches the names of dictionaries, with no training.

        `dictionaries` maps each entity type to what a pipeline file has under `dictionary`: a path, a mapping such as
        `{"path": "doid.obo", "roots": ["DOID:162"]}`, or a list of them. `overrides` are as for `run`.

        Given the files of a `corpus`, it learns from them which ordinary words to doubt. Otherwise it believes them.
        """
        quiet_until = time.monotonic() + PATIENCE
        problems = []

        def on_line(line: str) -> None:
            if line.startswith("warning: "):
                problems.append(line.removeprefix("warning: ").strip())
            elif time.monotonic() > quiet_until:
                _run.show(line)

        with tempfile.TemporaryDirectory() as folder:
            pipeline = Path(folder, "pipeline.yaml")
            pipeline.write_text("output: out\ncorpus: empty.txt\nmodel: {method: dictionary}\n")
            Path(folder, "empty.txt").write_text("\n")
            settings = {
                "entities": {name: {"dictionary": source} for name, source in dictionaries.items()},
                **({} if corpus is None else {"train.corpus": corpus}),
                **(overrides or {}),
            }
            _run.in_child(pipeline, settings, on_line, until="train")
            for problem in problems:
                warnings.warn(problem, stacklevel=2)
            return cls.__new__(cls)._open(lambda: _native.Tagger.from_pipeline(str(pipeline), assignments(settings)))

    def _open(self, load: Callable[[], _native.Tagger]) -> "Tagger":
        earlier = _native.take_warnings()
        self._native = load()
        self._token = uuid.uuid4().hex
        self._files = ModelFiles(self._native.folder, self._native.files)
        for problem in earlier + _native.take_warnings():
            warnings.warn(problem, stacklevel=3)
        return self

    @property
    def entity_types(self) -> list[str]:
        """The types of concept that it finds."""
        return self._native.entity_types

    def annotate(self, text: str | None) -> Mentions:
        """The mentions of one text, in order. For many texts, `annotate_table` is faster."""
        text = _text(text)
        return Mentions((Mention(*row) for row in self._native.annotate(text).rows()), text)

    def annotate_table(
        self,
        frame: Frame,
        text: str | Sequence[str] = "text",
        id: str | None = None,
        *,
        threads: int | None = None,
        progress: bool = True,
    ) -> Frame:
        """The mentions of all rows, with the columns of the table `mentions`.

        `frame` is from Polars, pandas or pyarrow, and the result is of the same kind.

        `text` names the column of text. Several, such as `["title", "abstract"]`, are joined by a space, without the
        empty ones, and the offsets are into the whole.

        The column `id` becomes `doc_id`, as text. The default is a column called doc_id, pmid, pubmed_id, id or
        record_id, or else the row's number, counted from 1.

        It uses all cores, unless `threads` says otherwise.
        """
        titles = [text] if isinstance(text, str) else list(text)
        with Job("annotate", threads, progress) as job:
            result = _frames.through_arrow(
                frame, titles, id, lambda table: self._native.annotate_table(table, titles, id, job)
            )
        return cast(Frame, result)

    def link(
        self,
        terms: str | Iterable[str | None],
        entity_type: str | None = None,
        top: int = 1,
        *,
        threads: int | None = None,
        progress: bool = True,
    ) -> list[Link]:
        """The best `top` concepts for each term, in the terms' order. A term with none has one link without a concept.

        `entity_type` may be left out if there is only one.
        """
        texts = [_text(term) for term in ([terms] if isinstance(terms, str) else terms)]
        with Job("link", threads, progress) as job:
            parts = self._native.link(texts, entity_type, count("top", top, 100), job)
        return [Link(**row) for part in parts for row in json.loads(part)]

    def __repr__(self) -> str:
        return f"<Tagger for {', '.join(self.entity_types)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._token, self._native.setup, self._files.read())


def _text(text: object) -> str:
    """A lone surrogate is no text for the compiled module. Its replacement keeps the offsets."""
    # pandas has NaN or NA for a missing text.
    if not isinstance(text, str):
        if text is None or repr(text) in ("nan", "<NA>"):
            return ""
        raise TypeError(f"expected a str, and not a {type(text).__name__}")
    return text if text.isascii() else SURROGATE.sub("\ufffd", text)


_last_restored: dict[str, Tagger] = {}


def _restore(token: str, setup: str, model: str | dict[str, bytes]) -> Tagger:
    """Pickles name this function. A worker gets the same tagger with each task, so the last one is kept."""
    tagger = _last_restored.get(token)
    if tagger is None:
        with tempfile.TemporaryDirectory() as scratch:
            for name, content in {}.items() if isinstance(model, str) else model.items():
                Path(scratch, name).write_bytes(content)
            folder = model if isinstance(model, str) else scratch
            tagger = Tagger.__new__(Tagger)._open(lambda: _native.Tagger.open(folder, setup))
        _last_restored.clear()
        _last_restored[token] = tagger
    return tagger


def _reduce_on_this_machine(tagger: Tagger) -> tuple[Any, ...]:
    """The workers of `multiprocessing` can read the model's folder, so it need not travel with each task."""
    if not tagger._files.are_in_folder():
        return tagger.__reduce__()
    return _restore, (tagger._token, tagger._native.setup, str(tagger._files.folder))


ForkingPickler.register(Tagger, _reduce_on_this_machine)
