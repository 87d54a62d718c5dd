"""Times pipelines/benchmarks/bulk.yaml beside its peers. docs/performance.md explains the tables."""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

import annotators
import polars as pl
import product

PIPELINE = product.ROOT / "pipelines/benchmarks/bulk.yaml"
TURNS = 3


def annotate(model: Path, corpus: object, method: str, threads: int) -> product.Run:
    """The whole process, from .xml.gz to committed Parquet."""
    with tempfile.TemporaryDirectory() as output:
        settings = {"corpus": corpus, "model": {"from": model, "method": method}}
        return product.run(Path(output), settings, "--threads", str(threads), pipeline=PIPELINE)


def rate(run: product.Run) -> float:
    records: int = run.report["counts"]["records"]
    return records / run.seconds


def peer_rates(model: Path, file: Path, has_all: bool) -> dict[str, float]:
    names = pl.read_parquet(model / "concepts.parquet").select("name", "concept_id").rows()
    matcher = annotators.phrase_matcher(names)
    rates = {"spaCy `PhraseMatcher`": annotators.rate(matcher, file, None)}
    if not has_all:
        return rates
    return rates | {
        "QuickUMLS": annotators.rate(annotators.quickumls(names), file, 150),
        "Token tagger, ONNX Runtime int8": annotators.rate(annotators.onnx_tagger("model_quantized.onnx"), file, 80),
        "Token tagger, ONNX Runtime f32": annotators.rate(annotators.onnx_tagger("model.onnx"), file, 40),
        "Token tagger, PyTorch f32": annotators.rate(annotators.pytorch_tagger(), file, 30),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="PubMed .xml.gz files; speed is measured on the first")
    parser.add_argument("--model", type=Path, help="default: the pipeline's own, trained if need be")
    parser.add_argument("--all-peers", action="store_true", help="also QuickUMLS and a transformer")
    args = parser.parse_args()
    file, model = args.files[0].resolve(), args.model
    if model is None:
        model = product.ROOT / "out/benchmarks/bulk/model"
        product.run(model.parent, {}, "--until", "train", pipeline=PIPELINE)

    methods = ("distilled", "dictionary")
    turns: dict[tuple[str, int], list[product.Run]] = {(method, count): [] for method in methods for count in (1, 2)}
    on_avx2, peers = [], []
    # A shared machine's speed drifts, so the contenders take turns.
    for _ in range(TURNS):
        for (method, threads), own in turns.items():
            own.append(annotate(model, file, method, threads))
        os.environ["SYNGEN_INSTRUCTIONS"] = "avx2"
        on_avx2.append(rate(annotate(model, file, "distilled", 1)))
        del os.environ["SYNGEN_INSTRUCTIONS"]
        peers.append(peer_rates(model, file, args.all_peers))
    runs = {key: sorted(own, key=rate)[TURNS // 2] for key, own in turns.items()}
    ours = {f"`{method}`": rate(runs[method, 1]) for method in methods}
    ours["`distilled`, network on AVX2"] = statistics.median(on_avx2)
    others = {name: statistics.median(turn[name] for turn in peers) for name in peers[0]}
    rows = [
        [name, f"{theirs:,.0f}", *(f"{value / theirs:,.1f}×" for value in ours.values())]
        for name, theirs in (ours | others).items()
    ]
    product.print_table(["One thread", "Records/s", *(f"{method} is" for method in ours)], rows)

    rows = []
    for method in methods:
        one, two = runs[method, 1], runs[method, 2]
        many = annotate(model, args.files, method, 2)
        rates = [f"{rate(two):,.0f}", f"{rate(two) / rate(one):.2f}×", f"{rate(many):,.0f}"]
        rows.append([f"`{method}`", *rates, f"{two.peak_megabytes:.0f}", f"{many.peak_megabytes:.0f}"])
    header = ["Two threads", "Records/s", "Against one thread", "All files, records/s", "Peak MB, 1 file"]
    print()
    product.print_table([*header, f"Peak MB, {len(args.files)} files"], rows)

    reports = [runs[method, 1].report for method in methods]
    rows = [
        [f"`{method}`", *(f"{1e6 * s / report['counts']['records']:.0f}" for s in report["step_seconds"].values())]
        for method, report in zip(methods, reports, strict=True)
    ]
    print()
    product.print_table(["µs for each record", *reports[0]["step_seconds"]], rows)


if __name__ == "__main__":
    main()
