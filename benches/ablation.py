"""Prints pure SynGen's accuracy on NCBI, whole and without each of its parts. It trains five models for each seed."""

import argparse
import statistics
from pathlib import Path
from typing import Any

import product

PIPELINE = product.ROOT / "pipelines/benchmarks/ncbi-pure-syngen.yaml"
# In an order in which each row can use the negatives or the model of the one before it.
VARIANTS: dict[str, dict[str, object]] = {
    "SynGen": {},
    "Without greedy extraction": {"annotate.extraction": "none"},
    "Without the synonym distance regulariser": {"train.syngen.alpha": 0},
    "Without the noise perturbation regulariser": {"train.syngen.beta": 0},
    "Without the filter": {"train.negatives.filter.enabled": False},
    "With 20% of the dictionary": {"train.dictionary_fraction": 0.2},
}


def row(name: str, results: list[dict[str, Any]]) -> list[str]:
    means = [statistics.mean(result["ner"][figure] for result in results) for figure in ("precision", "recall", "f1")]
    each = ", ".join(f"{result['ner']['f1']:.1f}" for result in results) if len(results) > 1 else ""
    return [name, *(f"{mean:.1f}" for mean in means), each]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--work", type=Path, default=product.ROOT / "out/ablation", help="where the models are made")
    args = parser.parse_args()
    gold = product.data("gold/ncbi/dev.pubtator.gz")

    def evaluate(seed: int, settings: dict[str, object], *arguments: str) -> list[dict[str, Any]]:
        settings = {"output": args.work / str(seed), "train.seed": seed, **settings}
        return product.evaluate(PIPELINE, gold, settings, *arguments)

    rows = [row(name, [evaluate(seed, settings)[0] for seed in args.seeds]) for name, settings in VARIANTS.items()]
    _, *baselines = evaluate(args.seeds[0], {}, "--baselines", "cased,uncased,tfidf,edit")
    rows += [row(f"`{result['method']}`", [result]) for result in baselines]
    product.print_table(["NCBI dev", "Precision", "Recall", "F1", "Each seed's F1"], rows)


if __name__ == "__main__":
    main()
