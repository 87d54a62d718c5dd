"""Times a correction beside a full run, and `review`, `diff` and `report` on the output."""

import argparse
import gzip
import re
import shutil
import tempfile
from pathlib import Path

import product

PIPELINE = product.ROOT / "pipelines/benchmarks/bulk.yaml"


def copy_files(files: list[Path], count: int, folder: Path) -> list[Path]:
    """Each copy gets PMIDs of its own, so that none revises another."""
    folder.mkdir(parents=True, exist_ok=True)
    contents = [gzip.decompress(file.read_bytes()) for file in files]
    copies = [folder / f"pubmed26n{number + 1:04}.xml.gz" for number in range(count)]
    for number, copy in enumerate(copies):
        if not copy.exists():
            content = re.sub(rb"(<PMID[^>]*>)", rb"\g<1>%d" % (100 + number), contents[number % len(files)])
            copy.write_bytes(gzip.compress(content, 1))
    return copies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="complete PubMed .xml.gz files")
    parser.add_argument("--count", type=int, default=10, help="how many files the corpus gets")
    parser.add_argument("--method", default="distilled")
    parser.add_argument("--model", type=Path, default=product.ROOT / "out/benchmarks/bulk/model")
    parser.add_argument("--copies", type=Path, default=product.ROOT / "out/copies", help="where they are kept")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        corpus = copy_files(args.files, args.count, args.copies.resolve())
        model = {"from": args.model.resolve(), "method": args.method}
        settings = {"output": work / "out", "corpus": corpus, "model": model, "entities": None}
        full = product.run(work / "out", settings, pipeline=PIPELINE)
        shutil.copytree(work / "out", work / "old")
        costs = {"A full run": (full.seconds, full.peak_megabytes)}
        settings["corrections"], rows = work / "fixes.csv", "mention,verdict\n"
        for name in ("pain", "patients"):
            rows += f"{name},no\n"
            (work / "fixes.csv").write_text(rows)
            run = product.run(work / "out", settings, pipeline=PIPELINE)
            costs[f"`no` for `{name}`, in {run.report['patched_documents']:,} documents"] = (
                run.seconds,
                run.peak_megabytes,
            )
        costs["`review`"] = product.measure(
            product.command("review", PIPELINE, settings, "--to", str(work / "review.xlsx"))
        )
        costs["`diff`"] = product.measure(["syngen-pipeline", "diff", "--quiet", str(work / "old"), str(work / "out")])
        costs["`report`"] = product.measure(product.command("report", PIPELINE, settings))
    counts = full.report["counts"]
    header = [
        f"{counts['documents']:,} documents, {counts['mentions']:,} mentions",
        "Seconds",
        "Of a full run",
        "Peak MB",
    ]
    table = [
        [name, f"{seconds:.1f}", f"{seconds / full.seconds:.0%}", f"{peak:.0f}"]
        for name, (seconds, peak) in costs.items()
    ]
    product.print_table(header, table)


if __name__ == "__main__":
    main()
