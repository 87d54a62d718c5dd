"""Times the Python package beside the command, on the same Parquet table. docs/performance.md explains the rows."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import polars as pl
import product
from syngen_pipeline import Tagger

TURNS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("file", type=Path, help="a PubMed file")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work, settings = Path(scratch), {"model": {"from": args.model}, "entities": {}}
        product.run(work / "first", {**settings, "corpus": args.file})
        frame = pl.read_parquet(work / "first/documents/*.parquet").select("doc_id", "text")
        frame.write_parquet(work / "table.parquet")
        command, package = [], []
        for turn in range(TURNS):
            command.append(product.run(work / str(turn), {**settings, "corpus": work / "table.parquet"}).seconds)
            # A new tagger has empty caches, as the command has.
            start = time.perf_counter()
            Tagger(args.model).annotate_table(frame, progress=False)
            package.append(time.perf_counter() - start)
    ours, theirs = (len(frame) / statistics.median(seconds) for seconds in (package, command))
    product.print_table(
        ["Documents/s", "`run`", "Ratio"], [[f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}×"]]
    )

    tagger, times = Tagger(args.model), []
    for sentence in frame["text"].head(2000).str.split(". ").list.first():
        start = time.perf_counter()
        tagger.annotate(sentence)
        times.append(1000 * (time.perf_counter() - start))
    figures = [statistics.median(times), statistics.mean(times), statistics.quantiles(times, n=100)[-1]]
    print()
    product.print_table(["One title: median ms", "Mean", "99th percentile"], [[f"{ms:.2f}" for ms in figures]])


if __name__ == "__main__":
    main()
