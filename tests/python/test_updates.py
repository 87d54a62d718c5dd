"""Two real files of 2020, of which the second revises 361 records of the first."""

import shutil

import duckdb
import polars as pl
import product
import pytest

FILES = ["pubmed/baseline/pubmed20n1015.xml.gz", "pubmed/updatefiles/pubmed20n1016.xml.gz"]


def through_views(output):
    database = duckdb.connect()
    database.execute((output / "views.sql").read_text())
    return [database.sql(f"FROM {table} ORDER BY ALL").fetchall() for table in ("documents", "mentions")]


def through_globs(output):
    query = "FROM read_parquet(?) ORDER BY ALL"
    return [duckdb.execute(query, [f"{output}/{table}/*.parquet"]).fetchall() for table in ("documents", "mentions")]


@pytest.mark.parametrize("name", ["it's [nightly]", "back\\slash", "it's [back\\slash]"])
def test_two_nights_give_the_rows_of_one_run_before_and_after_compaction(tmp_path, name):
    corpus, nightly, single = tmp_path / "corpus", tmp_path / name, tmp_path / "single"
    corpus.mkdir()
    # Both folders must learn their trust from the same text.
    settings = {"corpus": corpus, "model.method": "dictionary", "train.corpus": product.data(FILES[0])}
    for file in FILES:
        shutil.copy(product.data(file), corpus)
        report = product.run(nightly, settings, "--until", "annotate").report
    assert report["changes"] == {"added": 372, "revised": 361}
    product.run(single, settings)
    expected = through_globs(single)
    assert len(expected[0]) == 1126
    assert pl.read_parquet(list((nightly / "documents").iterdir()), glob=False).height == 1126 + 361
    assert through_views(nightly) == expected
    product.run(nightly, settings)
    assert through_views(nightly) == through_globs(nightly.rename(tmp_path / "moved")) == expected
