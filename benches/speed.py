"""Measures reading, `syngen` and training beside peers, on one thread each. docs/performance.md explains the rows."""

import argparse
import statistics
import tempfile
from pathlib import Path

import peers
import polars as pl
import product

SCORED_ABSTRACTS = 200
TRAINING_STEPS = 12


def rate(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ratio(job: str, ours: float, peer: str, theirs: float) -> list[str]:
    return [job, rate(ours), peer, rate(theirs), f"{ours / theirs:.2f}×"]


def reading(scratch: Path, file: Path) -> list[str]:
    """The whole process, with the sample's small dictionary. The median of three turns each."""
    ours, theirs = [], []
    for turn in range(3):
        run = product.run(scratch / f"read{turn}", {"corpus": file, "model.method": "dictionary"}, "--threads", "1")
        ours.append(run.report["counts"]["records"] / run.seconds)
        theirs.append(peers.lxml_records(file))
    return ratio("XML to Parquet, records/s", statistics.median(ours), "bare lxml", statistics.median(theirs))


def scoring(scratch: Path, model: Path) -> list[str]:
    """The whole process, from a cold score cache."""
    documents = pl.read_parquet(scratch / "read0/documents/*.parquet").filter(pl.col("sections").list.len() > 1)
    texts = [" ".join(text.split()) for text in documents["text"][:SCORED_ABSTRACTS]]
    corpus = scratch / "abstracts.pubtator"
    corpus.write_text("".join(f"{index}|t|{text}\n" for index, text in enumerate(texts)), encoding="utf-8")
    run = product.run(scratch / "score", {"corpus": corpus, "model.from": model}, "--threads", "1")
    theirs = peers.paper_abstracts(texts)
    return ratio("`syngen`, abstracts/s", len(texts) / run.seconds, "the paper's algorithm in PyTorch", theirs)


def training(scratch: Path) -> list[list[str]]:
    output = scratch / "train"
    settings = {
        "corpus": product.data("text/unlabelled.pubtator.gz"),
        "entities": {"disease": {"dictionary": product.data("dictionaries/disease-2017.tsv.gz")}},
        "model.method": "syngen",
        "train": {"negatives": {"filter": {"enabled": False}}, "syngen": {"steps": TRAINING_STEPS}},
    }
    summary = product.run(output, settings, "--until", "train", "--threads", "1").report["training"]
    names = pl.read_parquet(output / "concepts.parquet")["name"].to_list()
    negatives = pl.read_parquet(output / "negatives.parquet")["text"].to_list()
    rows = []
    for peer, padded in (("PyTorch f32, padded batches", True), ("PyTorch f32, texts of equal length", False)):
        theirs = peers.pytorch_training_pieces(names, negatives, TRAINING_STEPS, padded)
        rows.append(ratio("Training, word pieces/s", summary["pieces"] / summary["seconds"], peer, theirs))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the model folder of a finished syngen run")
    parser.add_argument("file", type=Path, help="a PubMed .xml.gz file")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        rows = [reading(scratch, args.file), scoring(scratch, args.model), *training(scratch)]
        product.print_table(["Job", "Product", "Peer", "Peer's rate", "Ratio"], rows)


if __name__ == "__main__":
    main()
