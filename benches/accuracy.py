"""Prints the accuracy table of the six benchmarks. Corpora that share a dictionary share one model."""

import argparse
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import product

# Each pipeline's gold folder and dictionary.
BENCHMARKS = {
    "ncbi": ("ncbi", "disease-2012"),
    "bc5cdr-disease": ("bc5cdr", "disease-2017"),
    "bc5cdr-chemical": ("bc5cdr", "chemical"),
    "bc4chemd": ("bc4chemd", "chemical"),
    "s800": ("s800", "species"),
    "linnaeus": ("linnaeus", "species"),
}
MEASURES: dict[str, Callable[[dict[str, Any]], float | None]] = {
    "recognition F1": lambda result: result["ner"]["f1"],
    "linking F1": lambda result: (result["linking"] or {}).get("f1"),
    "recall outside the dictionary": lambda result: (result["recall_outside_dictionary"] or {}).get("percent"),
    "gold spans linked": lambda result: (result["linking_of_gold_spans"] or {}).get("percent"),
}


def evaluate(name: str, args: argparse.Namespace) -> dict[str, dict[str, Any]]:
    """The results of one benchmark, by method."""
    corpus, dictionary = BENCHMARKS[name]
    arguments = [part for setting in args.set for part in ("--set", setting)]
    if args.baselines:
        arguments += ["--baselines", args.baselines]
    if name == "ncbi":
        arguments += ["--alt-ids", str(product.data("dictionaries/disease-2012-alt-ids.tsv"))]
    # With one output folder for each dictionary, the second corpus finds its model there, and `distilled` its teacher.
    settings = {"output": args.work / dictionary}
    if args.method:
        settings["model.method"] = args.method
    gold = product.data(f"gold/{corpus}/{args.split}.pubtator.gz")
    results = product.evaluate(product.ROOT / f"pipelines/benchmarks/{name}.yaml", gold, settings, *arguments)
    return {result["method"]: result for result in results}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["train", "dev", "test"])
    parser.add_argument("--method", help="default: each pipeline's own")
    parser.add_argument("--only", nargs="+", choices=list(BENCHMARKS), default=list(BENCHMARKS))
    parser.add_argument("--baselines", metavar="NAMES", help="as for eval, such as cased,uncased")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--work", type=Path, default=product.ROOT / "out/accuracy", help="where models are kept")
    args = parser.parse_args()

    results = [evaluate(name, args) for name in args.only]
    rows = []
    for measure, value_of in MEASURES.items():
        for method in results[0]:
            values = [value_of(result[method]) for result in results]
            if known := [value for value in values if value is not None]:
                cells = ["" if value is None else f"{value:.1f}" for value in (*values, statistics.mean(known))]
                rows.append([f"`{method}`, {measure}", *cells])
    product.print_table([args.split, *args.only, "Mean"], rows)


if __name__ == "__main__":
    main()
