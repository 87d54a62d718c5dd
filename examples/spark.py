"""Annotates a Spark data frame where it lives. The workers get the model from the driver."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from syngen_pipeline import Tagger


def mentions_of(notes: DataFrame, tagger: Tagger, text: str, id: str) -> DataFrame:
    shipped = notes.sparkSession.sparkContext.broadcast(tagger)

    def annotate(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            # Spark runs a worker for each core.
            yield shipped.value.annotate_table(batch, text, id, threads=1, progress=False)

    schema = tagger.annotate_table(pa.table({"text": [""]})).schema
    return notes.select(id, text).mapInArrow(annotate, from_arrow_schema(schema))
