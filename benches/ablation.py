"""Prints pure SynGen's accuracy on NCBI dev, whole and without each of its parts. It trains five models."""

import argparse
from pathlib import Path

import product

# In an order in which each row can use the negatives or the model of the one before it.
VARIANTS: dict[str, dict[str, object]] = {
    "SynGen": {},
    "without greedy extraction": {"annotate.extraction": "none"},
    "without the synonym distance regulariser": {"train.syngen.alpha": 0},
    "without the noise perturbation regulariser": {"train.syngen.beta": 0},
    "without the filter": {"train.negatives.filter.enabled": False},
    "with 20% of the dictionary": {"train.dictionary_fraction": 0.2},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=product.ROOT / "out/ablation", help="where the models are made")
    args = parser.parse_args()
    pipeline, gold = product.ROOT / "pipelines/benchmarks/ncbi-pure-syngen.yaml", "gold/ncbi/dev.pubtator.gz"
    rows = []
    for name, settings in VARIANTS.items():
        baselines = [] if settings else ["--baselines", "cased,uncased,tfidf,edit"]
        results = product.evaluate(pipeline, product.data(gold), {"output": args.work, **settings}, *baselines)
        for result in results[: 1 if settings else None]:
            label = name if result["method"] == "syngen" else f"`{result['method']}`"
            rows.append([label, *(f"{result['ner'][figure]:.1f}" for figure in ("precision", "recall", "f1"))])
    product.print_table(["NCBI dev", "Precision", "Recall", "F1"], rows)


if __name__ == "__main__":
    main()
