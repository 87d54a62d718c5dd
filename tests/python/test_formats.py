"""Files that other programs write are read, and what `export` writes is read by other programs."""

import datetime
import json
import subprocess

import bioc
import openpyxl
import polars as pl
import product
import pytest
from bioc import brat, pubtator

DISEASES = {"disease": {"dictionary": product.data("dictionaries/disease-2017.tsv.gz")}}


def table(output, name):
    return pl.read_parquet(output / name / "*.parquet")


def test_the_bioc_package_reads_the_exports_with_the_same_offsets(tmp_path):
    (tmp_path / "odd.jsonl").write_text(json.dumps({"id": "a|b", "text": "β 😀 <b>&\x0b gout\r\nand heart\nfailure"}))
    corpus = [product.data("pubmed/updatefiles/pubmed25n1275.xml.gz"), product.data("pmc"), tmp_path / "odd.jsonl"]
    output = tmp_path / "out"
    settings = {"output": output, "corpus": corpus, "entities": DISEASES, "model.method": "dictionary"}
    product.run(output, settings)
    for name in ("pubtator", "bioc", "brat"):
        arguments = ["--format", name, "--to", str(tmp_path / name)]
        subprocess.check_call(product.command("export", product.MAIN_PIPELINE, settings, *arguments))
    expected = table(output, "mentions").select("start_char", "end_char").rows()
    assert len(expected) > 100

    with open(tmp_path / "pubtator", encoding="utf-8") as file:
        found = [(d, a) for d in pubtator.load(file) for a in d.annotations]
    assert [(a.start, a.end) for _, a in found] == expected
    assert all(f"{d.title} {d.abstract}"[a.start : a.end] == a.text for d, a in found)

    with open(tmp_path / "bioc", "rb") as file:
        collection = bioc.biocxml.load(file)
    found = [(p, a, a.total_span) for d in collection.documents for p in d.passages for a in p.annotations]
    assert [(span.offset, span.end) for *_, span in found] == expected
    assert all(p.text[span.offset - p.offset : span.end - p.offset] == a.text for p, a, span in found)

    spans = []
    for path in (tmp_path / "brat").glob("*.ann"):
        entities = "".join(line for line in path.read_text().splitlines(keepends=True) if line.startswith("T"))
        text = path.with_suffix(".txt").read_bytes().decode()
        for entity in brat.loads_ann(entities).entities:
            spans.append(entity.total_span)
            assert text[slice(*entity.total_span)] == entity.text
    assert sorted(spans) == sorted(expected)


def test_spreadsheets_and_parquet_are_dictionaries_and_corpora(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Terms")
    for row in (
        ["My terms"],
        [],
        [None, "ID", "Term", "Synonyms"],
        [None, "007", "Gout", "podagra"],
        [None, 8, "Mumps"],
    ):
        sheet.append(row)
    book.save(tmp_path / "terms.xlsx")
    pl.DataFrame({"id": [9], "name": ["Asthma"], "synonyms": [["wheeze"]]}).write_parquet(tmp_path / "more.parquet")
    pl.DataFrame({"pmid": [5.0, None], "abstract": ["podagra, mumps", "wheeze"]}).write_parquet(tmp_path / "texts")
    entities = {"disease": {"dictionary": [tmp_path / "terms.xlsx", tmp_path / "more.parquet"]}}
    settings = {"corpus": tmp_path / "texts", "entities": entities, "model.method": "dictionary"}
    product.run(tmp_path / "out", settings)
    rows = table(tmp_path / "out", "mentions").select("doc_id", "concept_id").rows()
    assert rows == [("5", "007"), ("5", "8"), ("row-2", "9")]

    sheet.append([None, "1", datetime.date(2020, 9, 2)])
    book.save(tmp_path / "terms.xlsx")
    command = product.command("run", product.MAIN_PIPELINE, {"output": tmp_path / "out", **settings})
    assert "row 6: the cell under `Term` holds a date" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    ("name", "options", "row"),
    [
        ("CTD_diseases-2017-06.tsv.gz", {"trees": "C08"}, ("MESH:D001249", "Asthma")),
        ("doid-2015-05.obo.gz", {"roots": "DOID:1579"}, ("DOID:2841", "asthma")),
        ("taxslim.obo.gz", {"roots": "NCBITaxon:40674"}, ("NCBITaxon:9606", "human")),
    ],
)
def test_published_vocabularies_are_read(tmp_path, name, options, row):
    source = {"path": product.data(f"vocabularies/{name}"), **options}
    product.run(tmp_path, {"entities": {"kind": {"dictionary": source}}}, "--until", "dictionary")
    rows = pl.read_parquet(tmp_path / "concepts.parquet").select("concept_id", "name").rows()
    assert row in rows
    assert len(rows) < 5000


def test_published_corpora_are_read(tmp_path):
    names = ["gold/bc5cdr/sample.bioc.xml.gz", "gold/bc5cdr/sample.pubtator.gz", "text/ADHD.csv.gz"]
    product.run(tmp_path, {"corpus": [product.data(name) for name in names], "model.method": "dictionary"})
    documents = table(tmp_path, "documents")
    texts = [dict(documents.filter(pl.col("source").str.ends_with(n[-12:]))["doc_id", "text"].rows()) for n in names]
    assert texts[0] == texts[1]
    assert len(texts[0]) == 50
    assert texts[2].keys() == set(pl.read_csv(product.data(names[2]), infer_schema=False)["pubmedID"])
