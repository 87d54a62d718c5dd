"""Writes the small projects that tests/cli/releases.rs opens, with the program of one release.

    python tests/releases/freeze.py PROGRAM tests/releases/N

Run it once for each released format, and never again for that format. The folder must hold an every_key.yaml.
Each archive is a whole project of invented text. Its `out/` is the release's output, and `after/` has the tables
that the release wrote once `later/` had been added to the corpus.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import openpyxl

ROOT = Path(__file__).resolve().parents[2]
STEMS = ["arthr", "bronch", "col", "derm", "gastr", "hepat", "mening", "nephr", "neur", "ot", "rhin", "sinus"]
TEXT = (
    "Doctors saw many old patients with colitis in one small town. Young nurses gave clean water and warm food. "
    "Good records show fewer visits after hepatitis. Local schools kept open during early spring."
)
PIPELINE = """version: 1
output: out
corpus: corpus
entities:
  disease:
    dictionary: terms.tsv
model:
  method: {method}
  encoder: encoder
train:
  corpus: train.xml
  syngen: {{steps: 120, pairs: 4, learning_rate: 0.003}}
  joint: {{epochs: 80, learning_rate: 0.003, swap_share: 0}}
  distilled: {{epochs: 60, batch_sentences: 2}}
"""
MESH = (
    "<DescriptorRecordSet><DescriptorRecord><DescriptorUI>D1</DescriptorUI><DescriptorName><String>Gout</String>"
    "</DescriptorName><TreeNumberList><TreeNumber>C05.1</TreeNumber></TreeNumberList></DescriptorRecord>"
    "</DescriptorRecordSet>\n"
)


def pubmed(titles, deleted=()):
    records = "".join(
        f'<PubmedArticle><MedlineCitation><PMID Version="1">{pmid}</PMID><Article><ArticleTitle>{title}'
        "</ArticleTitle></Article></MedlineCitation></PubmedArticle>\n"
        for pmid, title in titles.items()
    )
    deletions = "".join(f'<DeleteCitation><PMID Version="1">{pmid}</PMID></DeleteCitation>' for pmid in deleted)
    return f"<PubmedArticleSet>\n{records}{deletions}</PubmedArticleSet>\n"


def write(project, files):
    shutil.copytree(ROOT / "tests/reference/encoders/like-sapbert", project / "encoder")
    (project / "encoder/expected.json").unlink()
    for name, text in files.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text, "utf-8")


def run(project, *arguments):
    command = [PROGRAM, "run", "pipeline.yaml", "--quiet", "--threads", "1", *arguments]
    subprocess.run(command, cwd=project, check=True)


def of_method(project, method):
    terms = "id\tname\n" + "".join(f"D:{index // 2}\t{stem}itis\n" for index, stem in enumerate(STEMS))
    first = {1: "Old patients with colitis", 2: "Young nurses with pancreitis", 3: "β otitis", 4: "Rhinitis"}
    files = {
        "pipeline.yaml": PIPELINE.format(method=method),
        "terms.tsv": terms,
        "train.xml": pubmed({1: TEXT}),
        "corpus/pubmed26n0001.xml": pubmed(first),
        "corpus/pubmed26n0002.xml": pubmed({3: "Sinusitis and otitis", 5: TEXT}, deleted=[4]),
        "corpus/notes.jsonl": '{"id": "n1", "text": "Gastritis in one small town."}\n',
        "later/pubmed26n0003.xml": pubmed({1: "Old patients with neuritis", 6: "Fewer visits after hepatitis"}),
    }
    write(project, files)
    # The joint model's folder keeps its superseded rows.
    run(project, "--until", "annotate" if method == "joint" else "compact")
    later = shutil.copytree(project, project.with_name("later"))
    shutil.copytree(later / "later", later / "corpus", dirs_exist_ok=True)
    run(later)
    for table in ("documents", "mentions", "changes"):
        shutil.copytree(later / "out" / table, project / "after" / table)


def of_every_key(project):
    files = {
        "pipeline.yaml": (TARGET / "every_key.yaml").read_text("utf-8"),
        "corpus/notes.csv": f"Nr,Heading,Body,When\n1,Asthma and gout,{TEXT},2020\n",
        "mesh.xml": MESH,
        "terms.obo": 'format-version: 1.2\n\n[Term]\nid: X:1\nname: colitis\nsynonym: "sore gut" BROAD []\n',
        "genes.tsv": "#tax_id\tGeneID\tSymbol\tSynonyms\tdescription\n9606\t1\tAB1\t-\tab one\n",
        "names.dmp": "9\t|\tMus musculus\t|\t\t|\tscientific name\t|\n",
        "nodes.dmp": "9\t|\t1\t|\tspecies\t|\n",
        "verdicts.csv": "mention,verdict\ngout,no\n",
        "list.txt": "hepatitis\n",
        "block.txt": "water\n",
        "allow.txt": "visits\n",
        "gold.txt": "1|t|Patients with colitis.\n1\t14\t21\t\tDisease\tX:1\n",
    }
    write(project, files)
    shutil.copytree(ROOT / "pipelines/sample/umls", project / "umls")
    book = openpyxl.Workbook()
    book.active.title = "Terms"
    for row in (["Nr", "Begriff", "Auch"], ["1", "otitis", "earache/sore ear"]):
        book.active.append(row)
    book.save(project / "terms.xlsx")
    # `model.from` rules out training, and `train.gold` rules out SynGen, so each has an output of its own.
    run(project, "--set", "download=", "--set", "model.from=", "--set", "output=gold")
    run(project, "--set", "download=", "--set", "model.from=", "--set", "train.gold=", "--set", "output=unlabelled")
    run(project, "--set", "download=")


def pack(project, name):
    def anonymous(entry):
        return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    for file in [*project.glob("*/views.sql"), *project.glob("*/work/file-hashes.json")]:
        file.write_text(file.read_text("utf-8").replace(str(project), "/moved"), "utf-8")
    with tarfile.open(TARGET / f"{name}.tar.gz", "w:gz") as archive:
        archive.add(project, ".", filter=anonymous)


if __name__ == "__main__":
    PROGRAM, TARGET = os.path.abspath(sys.argv[1]), Path(sys.argv[2])
    for name in ("dictionary", "syngen", "joint", "distilled", "every_key"):
        with tempfile.TemporaryDirectory() as scratch:
            project = Path(scratch).resolve() / "project"
            if name == "every_key":
                of_every_key(project)
            else:
                of_method(project, name)
            pack(project, name)
