"""Runs the blocks of docs/querying.md. Each DuckDB recipe must give the same rows as its Polars twin."""

import re

import duckdb
import product


def test_the_recipes_run_and_agree(tmp_path, monkeypatch):
    product.run(tmp_path / "out/pubmed", {"model.method": "dictionary"})
    monkeypatch.chdir(tmp_path)
    page = (product.ROOT / "docs/querying.md").read_text()
    database, names, compared = duckdb.connect(), {}, 0
    for language, code in re.findall(r"```(sql|python)\n(.*?)```", page, re.DOTALL):
        if language == "sql":
            rows = database.execute(code).fetchall()
            continue
        exec(code, names)
        if (result := names.pop("result", None)) is not None:
            assert result.rows() == rows != []
            compared += 1
    assert compared == 4
    assert names["mentions"].collect().height == database.sql("SELECT count(*) FROM mentions").fetchall()[0][0]
