"""Data frames to and from Arrow. No library of them is imported unless the caller has done so."""

import sys
from collections.abc import Callable
from typing import Any

from . import _native


def through_arrow(frame: Any, text: list[str], id: str | None, annotate: Callable[[object], _native.ArrowTable]) -> Any:
    """Gives `annotate` the columns that it needs, and returns its result as the same kind of frame."""

    def needed(titles: Any) -> list[int]:
        texts, ids = _native.columns_to_read([str(title) for title in titles], text, id)
        return sorted({*texts} if ids is None else {*texts, ids})

    if (polars := sys.modules.get("polars")) and isinstance(frame, polars.DataFrame | polars.LazyFrame):
        columns = frame.lazy().select(polars.nth(needed(frame.collect_schema().names())))
        # Polars writes a column of nothing but nulls in a way that Arrow's own libraries refuse.
        result = polars.DataFrame(annotate(columns.cast({polars.Null: polars.String}).collect()))
        return result.lazy() if isinstance(frame, polars.LazyFrame) else result
    if (pandas := sys.modules.get("pandas")) and isinstance(frame, pandas.DataFrame):
        # The index may be the ids. A column of the same name comes first.
        named = [name for name in frame.index.names if name is not None and name not in frame.columns]
        frame = frame.reset_index(named) if named else frame
        return _through_pyarrow(frame.iloc[:, needed(frame.columns)], annotate)
    if pyarrow := sys.modules.get("pyarrow"):
        if isinstance(frame, pyarrow.Table):
            return pyarrow.table(annotate(frame.select(needed(frame.schema.names))))
        if isinstance(frame, pyarrow.RecordBatch):
            table = through_arrow(pyarrow.Table.from_batches([frame]), text, id, annotate)
            return pyarrow.record_batch([column.combine_chunks() for column in table], schema=table.schema)
        if isinstance(frame, pyarrow.RecordBatchReader):
            return pyarrow.RecordBatchReader.from_stream(annotate(frame))
    if not hasattr(frame, "__arrow_c_stream__"):
        raise TypeError(f"expected a table of Polars, pandas or Arrow, and not a {type(frame).__name__}")
    return annotate(frame)


def _through_pyarrow(frame: Any, annotate: Callable[[object], _native.ArrowTable]) -> Any:
    try:
        import pyarrow
    except ImportError as error:
        raise ImportError("pandas needs pyarrow to hand over a table: pip install pyarrow") from error
    return pyarrow.table(annotate(pyarrow.Table.from_pandas(frame, preserve_index=False))).to_pandas()
