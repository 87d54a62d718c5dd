"""Prints what a review gains. The labels of each train split stand in for the curator of its first 200 rows."""

import argparse
import csv
import re
import statistics
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import product
from labels import Labels, bare

# Each row's pipeline, gold folder, table of alternative ids, and the pipeline whose model it shares.
BENCHMARKS = [
    ("ncbi", "ncbi", "disease-2012-alt-ids.tsv", "disease-2012"),
    ("bc5cdr-disease", "bc5cdr", None, "disease-2017"),
    ("bc5cdr-chemical", "bc5cdr", None, "chemical"),
    ("s800", "s800", None, "species"),
    ("linnaeus", "linnaeus", None, "species"),
    ("wide", "gnormplus", None, "wide"),
    ("wide", "nlm-gene", None, "wide"),
    ("wide", "bioid-cell-lines", None, "wide"),
    ("wide", "craft", "go-alt-ids.tsv", "wide"),
    ("raw", "bc5cdr", None, "raw"),
    ("raw", "s800", None, "raw"),
    ("genes", "gnormplus", None, "genes"),
    ("genes", "nlm-gene", None, "genes"),
]
Span = tuple[str, int, int]


class Curator(Labels):
    """Judges a row as most of its occurrences are labelled. It sees only the labels at those places."""

    def __init__(self, gold: Path, output: Path, alt_ids: Path | None) -> None:
        super().__init__(gold, alt_ids)
        self.types = {entity_type for entity_type, _ in self.labels}
        concepts = pl.read_parquet(output / "concepts.parquet").select("entity_type", "concept_id").unique().rows()
        self.full_ids = {(entity_type, bare(concept_id)): concept_id for entity_type, concept_id in sorted(concepts)}
        self.texts = dict(pl.read_parquet(output / "documents/*.parquet").select("doc_id", "text").rows())
        self.found: dict[tuple[str, str, str], list[Span]] = defaultdict(list)
        for row in pl.read_parquet(output / "mentions/*.parquet").iter_rows(named=True):
            key = (row["entity_type"], row["mention"].lower(), row["concept_id"] or "")
            self.found[key].append((row["doc_id"], row["start_char"], row["end_char"]))

    def occurrences(self, entity_type: str, mention: str, concept_id: str) -> Iterator[Span]:
        if spans := self.found.get((entity_type, mention.lower(), concept_id)):
            yield from spans
            return
        # The name was dropped.
        pattern = re.compile(rf"(?<!\w){re.escape(mention)}(?!\w)")
        yield from ((doc, *match.span()) for doc, text in self.texts.items() for match in pattern.finditer(text))

    def vote(self, entity_type: str, concept_id: str, span: Span) -> str:
        doc, start, end = span
        touched = [label for label in self.labels[entity_type, doc] if label[0] < end and start < label[1]]
        if any(self.main_id(concept_id) in ids for _, _, ids in touched if concept_id):
            return "ok"
        ids = next((ids for first, last, ids in touched if (first, last) == (start, end)), None)
        # A curator has no verdict for a mention of several concepts, or of one that the dictionary lacks.
        return "no" if ids is None else self.full_ids.get((entity_type, min(ids)), "") if len(ids) == 1 else ""

    def verdict(self, entity_type: str, mention: str, concept_id: str) -> str:
        spans = self.occurrences(entity_type, mention, concept_id)
        votes = Counter(self.vote(entity_type, concept_id, span) for span in spans)
        return max(sorted(votes), key=votes.__getitem__, default="")


def write_verdicts(sheet: Path, curator: Curator, count: int, to: Path) -> None:
    """Answers the first rows about the types that the corpus labels. Of two verdicts that disagree, the first holds."""
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["entity_type"] in curator.types][:count]
    columns = ["entity_type", "mention", "concept_id"]
    targets: set[tuple[tuple[str, str], str | None]] = set()
    with to.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*columns, "verdict"])
        for row in rows:
            entity_type, mention, concept_id = (row[column].removeprefix("'") for column in columns)
            verdict = curator.verdict(entity_type, mention, concept_id)
            name = (entity_type, re.sub(r"\W", "", mention.lower()))
            meant = {None, concept_id or None, verdict if verdict not in ("ok", "no") else None}
            clashes = any((name, one) in targets for one in meant if one or not concept_id) or (name, "") in targets
            if verdict and not clashes:
                targets.update((name, one) for one in meant | {concept_id})
                writer.writerow([entity_type, mention, concept_id, verdict])


def measure(benchmark: tuple[str, str, str | None, str], args: argparse.Namespace, work: Path) -> Iterator[list[str]]:
    name, corpus, alt_name, model = benchmark
    pipeline, train = (
        product.ROOT / f"pipelines/benchmarks/{name}.yaml",
        product.data(f"gold/{corpus}/train.pubtator.gz"),
    )
    alt_ids = product.data(f"dictionaries/{alt_name}") if alt_name else None
    settings: dict[str, object] = {"model.method": args.method, "annotate": None, "train.seed": args.seed}
    product.run(args.work / model, settings, "--until", "train", pipeline=pipeline)
    settings |= {"model.from": args.work / model / "model", "corpus": train, "output": work / "out"}
    settings["entities"] = {"phenotype": {"nested": True}} if name == "wide" else None
    product.run(work / "out", settings, pipeline=pipeline)
    subprocess.check_call(
        product.command("review", pipeline, settings, "--to", str(work / "sheet.csv"), "--names", "9000")
    )
    write_verdicts(work / "sheet.csv", Curator(train, work / "out", alt_ids), args.names, work / "verdicts.csv")
    gold, flags = (
        product.data(f"gold/{corpus}/{args.split}.pubtator.gz"),
        ["--alt-ids", str(alt_ids)] if alt_ids else [],
    )
    before, after = (
        [row for row in product.evaluate(pipeline, gold, settings | more, *flags) if row["method"] == args.method]
        for more in ({}, {"corrections": work / "verdicts.csv"})
    )
    for old, new in zip(before, after, strict=True):
        figures = [row[measure]["f1"] for measure in ("ner", "linking") for row in (old, new)]
        yield [name, corpus, old["entity_type"], *(f"{value:.1f}" for value in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["dev", "test"])
    parser.add_argument("--method", default="distilled")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--names", type=int, default=200, help="how many rows are answered")
    parser.add_argument("--only", nargs="+", metavar="PIPELINE")
    parser.add_argument("--work", type=Path, default=product.ROOT / "out/accuracy", help="where models are kept")
    args = parser.parse_args()
    rows: list[list[str]] = []
    for benchmark in BENCHMARKS:
        if not args.only or benchmark[0] in args.only:
            with tempfile.TemporaryDirectory() as work:
                rows += measure(benchmark, args, Path(work))
    means = [f"{statistics.mean(float(row[column]) for row in rows):.1f}" for column in range(3, 7)]
    header = ["Pipeline", "Corpus", "Type", "Recognition, before", "after", "Linking, before", "after"]
    product.print_table(header, [*rows, ["Mean", "", "", *means]])


if __name__ == "__main__":
    main()
