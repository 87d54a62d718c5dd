"""The exceptions. Their messages are those of the command."""

from typing import Any


class Error(Exception):
    """The base of this package's exceptions."""

    __module__ = "syngen_pipeline"


class UsageError(Error, ValueError):
    """An argument or the pipeline file is wrong."""

    __module__ = "syngen_pipeline"


class InputError(Error):
    """A file or a text cannot be read, or a stage has failed."""

    __module__ = "syngen_pipeline"

    report: dict[str, Any] | None = None
    """The report of a run that finished, but in which some corpus files failed."""


class LockedError(Error):
    """Another run is using the output folder."""

    __module__ = "syngen_pipeline"


class InternalError(Error):
    """A bug in this package or in a library."""

    __module__ = "syngen_pipeline"
