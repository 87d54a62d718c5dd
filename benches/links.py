"""Prints how often each kind of link has the gold concept, on the dev splits of the five benchmarks with ids."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import product
from accuracy import BENCHMARKS
from labels import Labels

CONFIDENCES = {"0.9 and more": 0.9, "0.8 to 0.9": 0.799, "0.6 to 0.8": 0.6, "below 0.6": 0.0}


def links(name: str, work: Path) -> Iterator[tuple[str, str, bool | None]]:
    """Each link's kind, its confidence, and whether it is right. That is None if no gold mention has its offsets."""
    corpus, dictionary = BENCHMARKS[name]
    pipeline, gold = product.ROOT / f"pipelines/benchmarks/{name}.yaml", product.data(f"gold/{corpus}/dev.pubtator.gz")
    labels = Labels(gold, product.data("dictionaries/disease-2012-alt-ids.tsv") if name == "ncbi" else None)
    settings: dict[str, object] = {"model.method": "distilled", "annotate": None}
    product.run(work / dictionary, settings, "--until", "train", pipeline=pipeline)
    settings |= {"model.from": work / dictionary / "model", "corpus": gold, "entities": None}
    with tempfile.TemporaryDirectory() as output:
        product.run(Path(output), settings, pipeline=pipeline)
        mentions = pl.read_parquet(f"{output}/mentions/*.parquet").drop_nulls("concept_id")
    for row in mentions.iter_rows(named=True):
        spans = {(start, end): ids for start, end, ids in labels.labels[row["entity_type"], row["doc_id"]]}
        ids = spans.get((row["start_char"], row["end_char"]))
        confidence = next(text for text, least in CONFIDENCES.items() if row["link_confidence"] >= least)
        yield row["link_kind"], confidence, None if ids is None else labels.main_id(row["concept_id"]) in ids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=product.ROOT / "out/accuracy", help="where models are kept")
    work = parser.parse_args().work.resolve()

    found = [link for name in BENCHMARKS if name != "bc4chemd" for link in links(name, work)]
    rows = []
    for kind in ("exact", "similar", "broader"):
        for wanted in (*CONFIDENCES, "any"):
            own = [is_right for of, confidence, is_right in found if of == kind and wanted in (confidence, "any")]
            if judged := [is_right for is_right in own if is_right is not None]:
                share = f"{100 * sum(judged) / len(judged):.1f}"
                rows.append([f"`{kind}`", wanted, f"{len(judged):,}", share, f"{len(own) - len(judged):,}"])
    product.print_table(
        ["`link_kind`", "`link_confidence`", "Mentions", "With the gold concept", "On other spans"], rows
    )


if __name__ == "__main__":
    main()
