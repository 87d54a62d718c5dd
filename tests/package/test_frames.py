"""Tables in, and the same kind of table out."""

import decimal
import os

import pandas as pd
import polars as pl
import product
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from syngen_pipeline import InputError, InternalError, Tagger, UsageError, run

ROWS = {"pmid": [7, 8, 9, None], "abstract": ["  😀 no gout", None, "", "Asthma"], "other": [1.5, 2, 3, 4]}
WANTED = [("7", 7, "gout"), ("row-4", 0, "Asthma")]
KINDS = {
    "polars": lambda: pl.DataFrame(ROWS),
    "lazy": lambda: pl.LazyFrame(ROWS),
    "categorical": lambda: pl.DataFrame(ROWS).cast({"abstract": pl.Categorical, "pmid": pl.String}),
    "pandas": lambda: pd.DataFrame({**ROWS, "mixed": [1, "a", object(), None]}),
    "objects": lambda: pd.DataFrame(ROWS, dtype=object).set_index("pmid"),
    "arrow": lambda: pa.concat_tables([pa.table(ROWS).slice(0, 1), pa.table(ROWS).slice(1)]),
    "decimal": lambda: pa.table({**ROWS, "pmid": [id and decimal.Decimal(id) for id in ROWS["pmid"]]}),
    "batch": lambda: pa.record_batch(ROWS),
    "reader": lambda: pa.table(ROWS).to_reader(),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_same_kind_comes_back(tagger, kind):
    frame = KINDS[kind]()
    result = tagger.annotate_table(frame, text="abstract", id="pmid")
    assert type(result) is type(frame)
    table = pa.table(result.collect() if kind == "lazy" else result).select(["doc_id", "start_char", "mention"])
    assert [tuple(row.values()) for row in table.to_pylist()] == WANTED


@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame, pa.table, pa.record_batch])
@pytest.mark.parametrize("texts", [[], [None], ["nothing"]])
def test_no_mentions_give_all_columns_and_no_rows(tagger, kind, texts):
    assert tagger.annotate_table(kind({"text": texts})).shape == (0, 21)


def test_without_ids_the_rows_are_numbered_from_one(tagger):
    frame = pl.DataFrame({"text": ["asthma", "", "gout"] * 100})
    assert tagger.annotate_table(frame[1:])["doc_id"].to_list() == [str(n) for n in range(1, 300) if n % 3 != 1]


def assert_same_as_run(pipeline, settings, frame, output):
    run(pipeline, {**settings, "output": output})
    tagger = Tagger.from_pipeline(pipeline, {**settings, "output": output})
    found = tagger.annotate_table(frame, text=["title", "abstract"])
    wanted = pl.read_parquet(output / "mentions/*.parquet")
    assert_frame_equal(found.drop("source"), wanted.drop("source"), check_exact=True)
    return found


def test_a_network_finds_what_it_finds_in_a_run(trained):
    frame = pl.DataFrame({"id": [1, 2], "title": ["Colitis", None], "abstract": ["No hepatitis.", "with pancreitis"]})
    frame.write_parquet(trained / "table.parquet")
    (trained / "p.yaml").write_text("output: new\ncorpus: table.parquet\nmodel: {from: out/model}\n")
    assert len(assert_same_as_run(trained / "p.yaml", {}, frame, trained / "new")) >= 2


@pytest.mark.skipif("SYNGEN_DATA" not in os.environ, reason="it needs real data")
def test_real_abstracts_give_what_they_give_in_a_run(tmp_path):
    frame = pl.read_csv(product.data("text/ADHD.csv.gz")).head(200).select("title", "abstract")
    frame = frame.select(pl.all().str.strip_chars())
    frame.write_parquet(tmp_path / "table.parquet")
    entities = {"chemical": {"dictionary": product.data("dictionaries/chemical.tsv.gz")}}
    settings = {"corpus": tmp_path / "table.parquet", "entities": entities, "model.method": "dictionary"}
    assert len(assert_same_as_run(product.MAIN_PIPELINE, settings, frame, tmp_path / "out")) > 500


def test_a_wrong_column_is_named(tagger):
    with pytest.raises(UsageError, match="no column is called `text`. The table has: pmid, abstract, other"):
        tagger.annotate_table(pl.DataFrame(ROWS))
    with pytest.raises(UsageError, match="row 1, column `other`: it must be a text, and not Float64"):
        tagger.annotate_table(pl.DataFrame(ROWS), "other")
    with pytest.raises(InputError, match="row 2, column `text`: invalid utf-8"):
        tagger.annotate_table(pa.table({"text": pa.array([b"a", b"\xff"]).view(pa.string())}))
    with pytest.raises(TypeError, match="not a list"):
        tagger.annotate_table(["gout"])


def test_a_panic_is_an_exception(tagger):
    broken = pa.DictionaryArray.from_arrays([5], ["gout"], safe=False)
    with pytest.raises(InternalError, match="internal error"):
        tagger.annotate_table(pa.table({"text": broken}))
    assert len(tagger.annotate("gout")) == 1
