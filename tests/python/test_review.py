"""A review workbook, as another program reads and saves it."""

import json
import subprocess

import openpyxl
import polars as pl
import product

SENTENCE = '=HYPERLINK("x") & <t>MARCH1</t> binds SEPT2 😀'


def test_texts_and_ids_survive_a_round_trip(tmp_path):
    (tmp_path / "texts.jsonl").write_text(json.dumps({"id": "007", "text": SENTENCE}))
    (tmp_path / "terms.tsv").write_text("id\tname\n0042\tMARCH1\n1E5\tSEPT2\n")
    sheet, output = tmp_path / "review.xlsx", tmp_path / "out"
    entities = {"gene": {"dictionary": tmp_path / "terms.tsv"}}
    settings = {"corpus": tmp_path / "texts.jsonl", "entities": entities, "model.method": "dictionary"}
    product.run(output, settings)
    review = product.command("review", product.MAIN_PIPELINE, {"output": output, **settings}, "--to", str(sheet))
    subprocess.check_call(review)

    book = openpyxl.load_workbook(sheet)
    names, sample = book.worksheets
    rows = list(names.values)
    assert [row[1:3] for row in rows] == [("mention", "concept_id"), ("MARCH1", "0042"), ("SEPT2", "1E5")]
    assert (rows[1][7], sample["G2"].value) == (SENTENCE, "007")
    assert all(cell.data_type != "f" for table in book for row in table for cell in row)
    assert names["F2"].number_format == "@"

    names["F2"], names["F3"], sample["F2"] = "1E5", "no", "yes"
    book.save(sheet)
    product.run(output, {**settings, "corrections": sheet})
    mentions = pl.read_parquet(output / "mentions/*.parquet")
    assert mentions.select("mention", "concept_id").rows() == [("MARCH1", "1E5")]
    assert subprocess.run(review, capture_output=True).returncode == 2
