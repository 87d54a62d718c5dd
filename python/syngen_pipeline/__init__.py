"""Finds and links the concepts of your dictionary in biomedical text, with no labelled text.

>>> tagger = Tagger.from_dictionary({"disease": "diseases.xlsx"})
>>> tagger.annotate("No sign of asthma.")
>>> tagger.annotate_table(frame, text="abstract", id="pmid")

`run` trains a model from a pipeline file, and `Tagger.from_pipeline` opens it.
"""

from ._errors import Error, InputError, InternalError, LockedError, UsageError
from ._native import __version__
from ._results import Link, Mention, Mentions
from ._run import run
from ._tagger import Tagger

__all__ = [
    "Error",
    "InputError",
    "InternalError",
    "Link",
    "LockedError",
    "Mention",
    "Mentions",
    "Tagger",
    "UsageError",
    "__version__",
    "run",
]
