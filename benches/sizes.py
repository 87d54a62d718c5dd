"""Prints time and memory for inputs of unusual shapes, at one and ten times a size."""

import argparse
import itertools
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import annotators
import product
from bulk import PIPELINE

MB = 1_000_000


def write_table(path: Path, texts: Iterable[str], size: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        written = file.write("id\ttext\n")
        for number, text in enumerate(texts):
            if written >= size:
                return
            written += file.write(f"{number}\t{text}\n")


def long_texts(texts: list[str], size: int) -> Iterator[str]:
    count = size * len(texts) // sum(len(text) + 1 for text in texts)
    endless = itertools.cycle(texts)
    while True:
        yield " ".join(itertools.islice(endless, count))


def killed_and_resumed(output: Path, settings: dict[str, object], seconds: float) -> product.Run:
    process = subprocess.Popen(product.command("run", PIPELINE, {"output": output, **settings}))
    time.sleep(seconds)
    process.kill()
    process.wait()
    return product.run(output, settings, pipeline=PIPELINE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the model folder of bulk.yaml")
    parser.add_argument("file", type=Path, help="a PubMed .xml.gz file")
    parser.add_argument("--method", default="distilled")
    parser.add_argument("--megabytes", type=int, default=500, help="the smaller table of abstracts")
    args = parser.parse_args()
    texts = [" ".join(text.replace('"', "").split()) for text in annotators.abstracts(args.file)]
    size, rows = args.megabytes * MB, []
    cases = [
        *((f"Abstracts, {n * size // MB:,} MB", itertools.cycle(texts), n * size) for n in (1, 10)),
        *(
            (f"Rows of 40 bytes, {n * size // 10 // MB:,} MB", (t[:32] for t in itertools.cycle(texts)), n * size // 10)
            for n in (1, 10)
        ),
        *((f"One document, {n * 5} MB", long_texts(texts, n * 5 * MB), 100) for n in (1, 10)),
    ]
    for label, source, table_bytes in cases:
        with tempfile.TemporaryDirectory() as scratch:
            table, output = Path(scratch) / "table.tsv", Path(scratch) / "out"
            write_table(table, source, table_bytes)
            settings: dict[str, object] = {"corpus": table, "model": {"from": args.model, "method": args.method}}
            run = product.run(output, settings, pipeline=PIPELINE)
            row = [
                label,
                f"{run.report['counts']['documents']:,}",
                f"{run.seconds:.1f}",
                f"{run.peak_megabytes:,.0f}",
                "",
            ]
            if table_bytes == size and label.startswith("Abstracts"):
                shutil.rmtree(output)
                resumed = killed_and_resumed(output, settings, 0.7 * run.seconds)
                if json.dumps(resumed.report["counts"]) != json.dumps(run.report["counts"]):
                    raise SystemExit("The resumed run has other counts.")
                row[-1] = f"{resumed.seconds:.1f}"
            rows.append(row)
    product.print_table(["One table", "Documents", "Seconds", "Peak MB", "Seconds after a kill at 70%"], rows)


if __name__ == "__main__":
    main()
