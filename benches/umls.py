"""Trains a model on a generated MRCONSO of real size, and times it beside the bulk model."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import product
from bulk import PIPELINE, annotate, rate

TYPES = {"disease": "T047", "chemical": "T121", "species": "T007"}
ROWS, KEPT_NAMES, NAMES_PER_CONCEPT, CHUNK = 17_000_000, 3_000_000, 4, 1_000_000


def generate(folder: Path, concepts: pl.DataFrame) -> None:
    """Each type has the bulk model's names, and fills its million with two to five of their words at random.

    Of the other rows, half are in English and of a type that is not wanted.
    """
    rng = np.random.default_rng(1)
    kept_chunks = KEPT_NAMES // CHUNK
    with (folder / "MRCONSO.RRF").open("wb") as conso, (folder / "MRSTY.RRF").open("wb") as sty:
        for chunk in range(ROWS // CHUNK):
            kind = list(TYPES)[chunk % len(TYPES)]
            real = concepts.filter(entity_type=kind)["name"].str.replace_all("|", " ", literal=True)
            words = real.str.split(" ").explode()
            drawn = {f"w{at}": words.gather(rng.integers(len(words), size=CHUNK)) for at in range(5)}
            rows = pl.DataFrame({"row": np.arange(CHUNK), "length": rng.integers(2, 6, size=CHUNK), **drawn})
            used = [pl.when(pl.col("length") > at).then(f"w{at}") for at in range(5)]
            made = rows.select(pl.concat_str(used, separator=" ", ignore_nulls=True)).to_series()
            cui = "C" + ((pl.col("row") + chunk * CHUNK) // NAMES_PER_CONCEPT).cast(pl.String).str.zfill(7)
            rows = rows.with_columns(name=pl.concat([real, made.alias("name")]).head(CHUNK), cui=cui)
            language = "ENG" if chunk < kept_chunks or chunk % 2 else "SPA"
            line = f"{{}}|{language}|S|L0000001|PF|S0000001|Y|A00000001||M0000001|D000001|MSH|ET|D000001|{{}}|0|N||"
            semantic_type = TYPES[kind] if chunk < kept_chunks else "T061"
            types = rows.gather_every(NAMES_PER_CONCEPT).select(pl.format(f"{{}}|{semantic_type}|A1|Type|AT1||", "cui"))
            for frame, file in ((rows.select(pl.format(line, "cui", "name")), conso), (types, sty)):
                frame.write_csv(file, include_header=False, quote_style="never")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the model folder of bulk.yaml")
    parser.add_argument("file", type=Path, help="a PubMed .xml.gz file")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, output = Path(scratch), Path(scratch) / "out"
        generate(folder, pl.read_parquet(args.model / "concepts.parquet"))
        entities = {kind: {"dictionary": {"path": folder, "preset": kind}} for kind in TYPES}
        settings = {"entities": entities}
        rows = []
        for stage, label in (("dictionary", "The `dictionary` stage"), ("train", "Building the indexes, and training")):
            run = product.run(output, settings, "--until", stage, pipeline=PIPELINE)
            rows.append([label, f"{run.seconds:.0f} s, {run.peak_megabytes:,.0f} MB at the peak"])
        large = output / "model"
        start = time.perf_counter()
        subprocess.check_output(product.command("tag", PIPELINE, {"model.from": large}, "Aspirin for gouty toes."))
        rows.append(["Opening the model and tagging a sentence", f"{time.perf_counter() - start:.2f} s"])
        for method in ("distilled", "dictionary"):
            small, big = (annotate(model, args.file, method, 2) for model in (args.model, large))
            figures = f"{rate(big):,.0f} abstracts/s, {rate(big) / rate(small):.2f}× the bulk model's"
            rows.append([f"`{method}`, two threads", f"{figures}; {big.peak_megabytes:,.0f} MB"])
    product.print_table([f"{ROWS:,} rows, {KEPT_NAMES:,} names kept", ""], rows)


if __name__ == "__main__":
    main()
