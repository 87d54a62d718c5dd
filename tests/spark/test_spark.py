"""The recipe in examples/spark.py, on a real local Spark. .ci/spark runs it."""

import os
import runpy
import shutil
import tarfile

import product
import pyarrow as pa
from pyspark.sql import SparkSession
from syngen_pipeline import Tagger


def test_two_workers_find_what_one_tagger_finds(tmp_path):
    with tarfile.open(product.ROOT / "tests/releases/1/distilled.tar.gz") as archive:
        archive.extractall(tmp_path / "project", filter="data")
    tagger = Tagger(tmp_path / "project/out/model")
    # The workers have no way to the model but the broadcast.
    shutil.rmtree(tmp_path / "project")
    texts = ["😀 No colitis.", None, "", "Young nurses with pancreitis", "Possible hepatitis\nor otitis"] * 400
    table = pa.table({"note_id": range(len(texts)), "note": texts})

    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
    with builder.config("spark.sql.execution.arrow.maxRecordsPerBatch", 100).getOrCreate() as spark:
        notes = spark.createDataFrame(table).repartition(4)
        mentions_of = runpy.run_path(str(product.ROOT / "examples/spark.py"))["mentions_of"]
        mentions = mentions_of(notes, tagger, "note", "note_id")
        found = [row.asDict() for row in mentions.collect()]
        workers = mentions.mapInArrow(lambda rows: (pa.record_batch({"id": [os.getpid()]}) for _ in rows), "id long")
        assert len({row.id for row in workers.collect()} - {os.getpid()}) >= 2

    wanted = tagger.annotate_table(table, "note", "note_id").to_pylist()
    assert len(wanted) >= 1200
    assert sorted(found, key=lambda row: (int(row["doc_id"]), row["start_char"])) == wanted
