"""Prints how many of the spans that an exact search drops are also dropped by the filter's sample of names."""

import tempfile
from pathlib import Path

import polars as pl
import product


def dropped(output: Path, settings: dict[str, object]) -> set[str]:
    pipeline = product.ROOT / "pipelines/benchmarks/bc5cdr-disease.yaml"
    product.run(output, settings, "--until", "negatives", pipeline=pipeline)
    # Spans that are names themselves never reach the search.
    return set(pl.read_parquet(output / "negatives.parquet").filter(~pl.col("kept"), pl.col("distance") > 0)["text"])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        sampled = dropped(Path(folder), {})
        exact = dropped(Path(folder), {"train.negatives.filter.max_names": 1_000_000})
    print(f"{len(sampled & exact)} of {len(exact)} spans: a recall of {100 * len(sampled & exact) / len(exact):.0f}%")


if __name__ == "__main__":
    main()
