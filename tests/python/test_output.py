"""Real runs, read back with the tools that users read them with. Needs SYNGEN_DATA and the binary on PATH."""

import gzip
import json

import duckdb
import jsonschema
import polars as pl
import product
import pytest
import yaml
from lxml import etree

KEY = ["source", "doc_id", "version"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A short training on real UMLS rows, and all of one real baseline file."""
    output = tmp_path_factory.mktemp("trained")
    umls = product.data("vocabularies/umls-2014ab")
    settings = {
        "corpus": product.data("pubmed/baseline/pubmed20n1015.xml.gz"),
        "entities": {kind: {"dictionary": {"path": umls, "preset": kind}} for kind in ("disease", "chemical")},
        "train": {
            "negatives": {"count": 4000},
            "syngen": {"steps": 60},
            "joint": {"sentences": 1000, "epochs": 1},
            "distilled": {"sentences": 2000, "epochs": 8},
        },
        "annotate.threshold": 0.3,
    }
    product.run(output, settings)
    return output


def test_duckdb_finds_every_mention_equal_to_its_slice(trained):
    total, wrong, by_model = duckdb.execute(
        """SELECT count(*), count(*) FILTER (mention IS DISTINCT FROM text[start_char + 1 : end_char]),
                  count(*) FILTER (evidence = 'model')
           FROM read_parquet(?) LEFT JOIN read_parquet(?) USING (source, doc_id, version)""",
        [f"{trained}/mentions/*.parquet", f"{trained}/documents/*.parquet"],
    ).fetchone()
    assert total == json.loads((trained / "runs/latest.json").read_text())["counts"]["mentions"]
    assert wrong == 0
    assert 100 < by_model < total


def test_polars_finds_slices_sections_and_no_overlap(trained):
    documents, mentions = (pl.read_parquet(trained / table / "*.parquet") for table in ("documents", "mentions"))
    assert documents.height == documents["doc_id"].n_unique() == 754
    assert mentions.height > 1000
    ends = {}
    for row in mentions.join(documents, on=KEY).sort("start_char").iter_rows(named=True):
        start, end, place = row["start_char"], row["end_char"], (row["doc_id"], row["entity_type"])
        assert row["text"][start:end] == row["mention"]
        sections = [s["label"] for s in row["sections"] if s["start_char"] <= start < end <= s["end_char"]]
        assert sections == [row["section"]]
        assert 0 <= row["score"] <= 1
        assert row["sentence_start"] <= start < end <= row["sentence_end"] <= len(row["text"])
        assert ends.get(place, 0) <= start
        ends[place] = end


def records_by_lxml(path):
    """Yields (PMID, version) and the fields of each record that the file does not itself replace."""
    with gzip.open(path) as file:
        root = etree.parse(file, etree.XMLParser(resolve_entities=False, no_network=True)).getroot()

    def texts(element, query):
        return [text for found in element.xpath(query) if (text := "".join(found.itertext()).strip())]

    records = {}
    for citation in root.xpath("MedlineCitation | */MedlineCitation | */BookDocument"):
        pmid = citation.find("PMID")
        title = texts(citation, "Article/ArticleTitle | ArticleTitle") or texts(citation, "Book/BookTitle")
        abstract = texts(citation, "Article/Abstract/AbstractText | Abstract/AbstractText")
        mesh = [f"MESH:{ui}" for ui in citation.xpath("MeshHeadingList/MeshHeading/DescriptorName/@UI")]
        languages = texts(citation, "Article/Language | Language")
        major = [f"MESH:{ui}" for ui in citation.xpath("*/MeshHeading[*/@MajorTopicYN='Y']/DescriptorName/@UI")]
        people = citation.xpath("(Article | .)/AuthorList[not(@Type='editors')]/Author[not(@ValidYN='N')]")
        authors = [(texts(one, "LastName | CollectiveName")[0], texts(one, ".//Affiliation")) for one in people]
        fields = (" ".join(title + abstract), mesh, languages, major, texts(citation, "KeywordList/Keyword"), authors)
        records[pmid.text, int(pmid.get("Version", 1))] = fields
    for pmid in root.xpath("DeleteCitation/PMID"):
        records.pop((pmid.text, int(pmid.get("Version", 1))), None)
    highest = dict(sorted(records))
    return {key: records[key] for key in highest.items()}


def test_every_xml_file_gives_the_documents_that_lxml_gives(tmp_path):
    files = sorted(product.data("pubmed").glob("*/*.xml.gz"))
    assert files
    # Each on its own, because together they revise each other.
    for path in files:
        product.run(tmp_path / path.name, {"corpus": path, "model.method": "dictionary"})
        documents = pl.read_parquet(tmp_path / path.name / "documents/*.parquet")
        columns = ["doc_id", "version", "text", "mesh_ids", "languages", "major_mesh_ids", "keywords", "authors"]
        rows, expected = documents.select(columns).rows(), records_by_lxml(path)
        assert sorted((row[:2], row[2:-1]) for row in rows) == sorted((k, v[:-1]) for k, v in expected.items()), path
        for row in rows:
            for author, (name, affiliations) in zip(row[-1], expected[row[:2]][-1], strict=True):
                assert author["name"].startswith(name)
                assert author["affiliations"] == affiliations
        assert documents["published"].dt.year().equals(documents["year"])


def test_the_pipelines_fit_the_published_schema():
    schema = json.loads((product.ROOT / "schemas/pipeline.schema.json").read_text())
    for path in (product.ROOT / "pipelines").rglob("*.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"output": "out", "corpus": "a.xml", "modle": {}}, schema)
