"""The concepts and names that each reader finds in real files, against a separate count."""

import csv
import gzip
import re

import polars as pl
import product
import pytest
from lxml import etree


def lines(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return file.read().replace("\r\n", "\n").split("\n")


def mesh(path):
    with gzip.open(path) as file:
        for record in etree.parse(file).getroot().iterchildren("DescriptorRecord", "SupplementalRecord"):
            names = record.xpath("*[contains(name(), 'Name')]/String | ConceptList/Concept/TermList/Term/String")
            yield from ((f"MESH:{record[0].text}", name.text) for name in names)


def obo(prefix, usual=r"EXACT"):
    def read(path):
        for stanza in "\n".join(lines(path)).split("\n\n"):
            term = re.search(rf"^\[Term\]\nid: ({prefix}:\S+)", stanza, re.M)
            if term and "\nis_obsolete: true" not in stanza:
                names = re.findall(r"^name: (.*?)(?: \{.*\})?$", stanza, re.M)
                names += re.findall(rf'^synonym: "((?:[^"\\]|\\.)*)" (?:{usual})', stanza, re.M)
                yield from ((term[1], re.sub(r"\\(.)", r"\1", name.replace(r"\n", " "))) for name in names)

    return read


def table(key, single, several, prefix="", separator="|", quoting=csv.QUOTE_NONE):
    def read(path):
        rows = lines(path)
        start = next(at for at, row in enumerate(rows) if key in row.split("\t"))
        titles = rows[start].lstrip("# ").split("\t")
        for row in csv.DictReader(
            (r for r in rows[start + 1 :] if r[:1] != "#"), titles, delimiter="\t", quoting=quoting
        ):
            is_withdrawn = "withdrawn" in (row.get("status") or row.get("Status") or "").lower()
            if not is_withdrawn and row[key] != "MESH:C" and row[single[0]] != "NEWENTRY":
                names = [row[title] for title in single] + [n for t in several for n in row[t].split(separator)]
                yield from ((prefix + row[key], name) for name in names if name != "-")

    return read


def taxonomy(path):
    for row in filter(None, lines(path)):
        taxon, name, _, kind = (field.strip() for field in row.split("|")[:4])
        if taxon != "1" and kind not in ("authority", "in-part", "type material"):
            yield f"NCBITaxon:{taxon}", name


def umls(folder):
    for row in (line.split("|") for path in folder.glob("MRCONSO*") for line in lines(path) if line):
        if row[1] == "ENG" and row[16] == "N":
            yield f"UMLS:{row[0]}", row[14]


GENES = table("GeneID", ["Symbol"], ["Synonyms", "description", "Other_designations"], "NCBIGene:")
HGNC_LISTS = ["alias_symbol", "alias_name", "prev_symbol", "prev_name"]
FILES = {
    "formats/desc-samples.xml.gz": mesh,
    "formats/supp-samples.xml.gz": mesh,
    "vocabularies/mesh-desc2024-rebuilt.xml.gz": mesh,
    "formats/names.dmp.gz": taxonomy,
    "formats/mondo_20251104.obo.gz": obo("MONDO"),
    "formats/test_chebi.obo.gz": obo("CHEBI", "EXACT|RELATED"),
    "vocabularies/doid-2015-05.obo.gz": obo("DOID"),
    "vocabularies/hp.obo.gz": obo("HP"),
    "vocabularies/uberon-craft.obo.gz": obo("UBERON"),
    "vocabularies/taxslim.obo.gz": obo("NCBITaxon", r"EXACT|BROAD acronym|RELATED (?!in_part|includes|authority)"),
    "formats/gene_info_20260421.tsv.gz": GENES,
    "vocabularies/Homo_sapiens.gene_info.gz": GENES,
    "vocabularies/Mus_musculus.gene_info.gz": GENES,
    "formats/hgnc_complete_set.tsv.gz": table("hgnc_id", ["symbol", "name"], HGNC_LISTS, quoting=csv.QUOTE_MINIMAL),
    "vocabularies/hgnc_entries.tsv.gz": table(
        "HGNC ID", ["Approved symbol", "Approved name"], ["Alias symbols", "Previous symbols"], separator=", "
    ),
    "vocabularies/CTD_diseases-2017-06.tsv.gz": table("DiseaseID", ["DiseaseName"], ["Synonyms"]),
    "vocabularies/umls-2014ab": umls,
    "vocabularies/ncim": umls,
}


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_gives_the_names_that_a_separate_count_finds(tmp_path, name):
    path = product.data(name)
    product.run(tmp_path, {"entities": {"kind": {"dictionary": path}}}, "--until", "dictionary")
    found = set(pl.read_parquet(tmp_path / "concepts.parquet").select("concept_id", "name").rows())
    expected = {(concept, name.strip()) for concept, name in FILES[name](path) if name.strip()}
    print(f"{name}: {len({concept for concept, _ in found}):,} concepts, {len(found):,} names")
    if "taxslim" in name:
        # A higher taxon leaves its common name to a species.
        assert ("NCBITaxon:9605", "humans") not in found and len(expected - found) < 100
        expected &= found
    assert sorted(found ^ expected)[:10] == []
