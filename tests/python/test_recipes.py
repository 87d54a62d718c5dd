"""Runs the blocks of docs/querying.md. Each DuckDB recipe must give the same rows as its Polars twin."""

import re
from pathlib import Path

import duckdb
import product

# The texts are invented, and so is the cycle through Cirrhosis.
TERMS = """entity_type,id,name,parents,xrefs
disease,MESH:D008107,Liver Diseases,L:3,
disease,L:1,Hepatotoxicity,MESH:D008107,
disease,L:2,Hepatitis,L:1|L:9,
disease,L:3,Cirrhosis,MESH:D008107,
disease,L:4,Hypertension,,
chemical,MESH:D007538,Isoniazid,,CAS:54-85-3
chemical,L:5,Losartan,,
"""
TEXTS = """id,year,journal,text
1,2020,A,Of 9 patients – all adults – two had hypertension. Isoniazid caused hepatitis in one.
2,2020,A,No hepatotoxicity was seen with isoniazid.
3,2021,B,Cirrhosis followed isoniazid. Losartan lowers hypertension.
4,2021,B,Isoniazid may cause hepatitis.
5,2021,B,Isoniazid is common. So is hepatitis.
6,2020,A,Hepatitis after isoniazid.
"""


def test_the_recipes_run_and_agree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("terms.csv").write_text(TERMS, "utf-8")
    Path("texts.csv").write_text(TEXTS, "utf-8")
    settings = {
        "corpus": {"paths": "texts.csv", "columns": {"keep": "journal"}},
        "entities": {kind: {"dictionary": "terms.csv"} for kind in ("disease", "chemical")},
        "model.method": "dictionary",
    }
    product.run(tmp_path / "out/pubmed", settings)
    page = (product.ROOT / "docs/querying.md").read_text()
    database, names, results = duckdb.connect(), {}, []
    for language, code in re.findall(r"```(sql|python)\n(.*?)```", page, re.DOTALL):
        if language == "sql":
            rows = database.execute(re.sub(r"^\.read (.*)", lambda found: Path(found[1]).read_text(), code)).fetchall()
            continue
        exec(code, names)
        if (result := names.pop("result", None)) is not None:
            assert result.rows() == rows != []
            results.append(rows)
    _, _, papers, counts, pairs, _, _ = results
    assert papers == [(2020, "A", 2, ["1", "6"]), (2021, "B", 1, ["3"])]
    assert counts == [("L:2", 4, 3), ("L:1", 1, 0), ("L:3", 1, 1)]
    assert ("Isoniazid", "Hepatitis", 2, "1", "Isoniazid caused hepatitis in one.") in [p[:3] + p[4:] for p in pairs]
    assert names["mentions"].collect().height == database.sql("SELECT count(*) FROM mentions").fetchall()[0][0]
