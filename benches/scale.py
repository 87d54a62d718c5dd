"""Times the bookkeeping of a folder of PubMed's size: a run with nothing new, and finding the superseded rows."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import product
import pyarrow as pa
import pyarrow.parquet as pq


def write_file(folder: Path, number: int, pmids: range) -> None:
    record = "<PubmedArticle><MedlineCitation><PMID>{}</PMID></MedlineCitation></PubmedArticle>"
    records = "".join(map(record.format, pmids))
    (folder / f"pubmed26n{number:04}.xml").write_text(f"<PubmedArticleSet>{records}</PubmedArticleSet>")


def digest(rows: int) -> int:
    """What the manifest has for a shard that holds all its records, as in src/store/manifest.rs."""
    mixed = np.arange(1, rows + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return int((mixed ^ (mixed >> np.uint64(31))).sum())


def inflate(output: Path, rows: int) -> None:
    """Gives each shard `rows` empty documents with PMIDs of its own, without the time that reading them would take."""
    holds, firsts = digest(rows), np.zeros(rows, dtype=np.int64)
    for index, path in enumerate(sorted((output / "manifest").glob("*.json"))):
        pmids = pa.array(np.arange(index * rows + 1, (index + 1) * rows + 1)).cast(pa.string())
        for table in ("documents", "keys"):
            file = output / table / f"{path.stem}.parquet"
            metadata = {key: value for key, value in pq.read_metadata(file).metadata.items() if b"syngen" in key}
            one = pq.read_table(file)
            many = one.take(firsts).set_column(0, one.schema.field(0), pmids).replace_schema_metadata(metadata)
            pq.write_table(many, file, compression="zstd", use_compliant_nested_type=False)
        manifest = json.loads(path.read_text())
        manifest["counts"].update(records=rows, documents=rows)
        path.write_text(json.dumps({**manifest, "holds": holds}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shards", type=int, default=1500)
    parser.add_argument("--keys", type=int, default=40_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        corpus, output = Path(folder) / "corpus", Path(folder) / "out"
        corpus.mkdir()
        for number in range(1, args.shards + 1):
            write_file(corpus, number, range(number, number + 1))
        settings = {"corpus": corpus, "model.method": "dictionary"}
        product.run(output, settings, "--until", "train")
        product.run(output, settings, "--shard", "1/1")
        inflate(output, -(-args.keys // args.shards))
        runs = {"The first run's log of changes, with every document in it": product.run(output, settings)}
        runs["A run with nothing new"] = product.run(output, settings)
        revised = range(1, args.keys, args.keys // 20_000)
        write_file(corpus, args.shards + 1, revised)
        runs["An update that revises rows in every shard, without compaction"] = product.run(
            output, settings, "--until", "annotate"
        )
        if pl.read_parquet(output / "superseded.parquet").height != len(revised):
            raise SystemExit("The wrong rows were found superseded.")
    rows = [[name, f"{run.seconds:.1f}", f"{run.peak_megabytes:.0f}"] for name, run in runs.items()]
    product.print_table([f"{args.shards:,} shards, {args.keys:,} keys", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
