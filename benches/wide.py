"""Prints the accuracy table of the wider vocabularies, for the default model and for `dictionary`."""

import argparse
from pathlib import Path

import product

# Each row's pipeline, gold folder and table of alternative ids.
CORPORA = [
    ("wide", "gnormplus", None),
    ("wide", "nlm-gene", None),
    ("wide", "gsc-plus", "phenotype-alt-ids.tsv"),
    ("wide", "bioid-cell-lines", None),
    ("wide", "craft", "go-alt-ids.tsv"),
    ("raw", "bc5cdr", None),
    ("raw", "s800", None),
    ("genes", "gnormplus", None),
    ("genes", "nlm-gene", None),
]
METHODS = ("dictionary", "distilled")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["dev", "test"])
    parser.add_argument("--work", type=Path, default=product.ROOT / "out/accuracy", help="where models are kept")
    args = parser.parse_args()

    cells: dict[tuple[str, str, str], dict[str, str]] = {}
    for name, corpus, alt_ids in CORPORA:
        arguments = ["--alt-ids", str(product.data(f"dictionaries/{alt_ids}"))] if alt_ids else []
        pipeline = product.ROOT / f"pipelines/benchmarks/{name}.yaml"
        gold = product.data(f"gold/{corpus}/{args.split}.pubtator.gz")
        for result in product.evaluate(pipeline, gold, {"output": args.work.resolve() / name}, *arguments):
            row = cells.setdefault((name, corpus, result["entity_type"]), {})
            row[result["method"]] = f"{result['ner']['f1']:.1f} / {result['linking']['f1']:.1f}"
    rows = [[*row, *(figures[method] for method in METHODS)] for row, figures in cells.items()]
    product.print_table(["Pipeline", "Corpus", "Type", *METHODS], rows)


if __name__ == "__main__":
    main()
