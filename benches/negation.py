"""Prints how well the flags of the product's own mentions agree with BioScope's scopes."""

import argparse
import gzip
import json
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import product

DICTIONARIES = {"disease": "disease-2017", "chemical": "chemical", "species": "species", "gene": "gene-human"}
FLAGS = {"negation": "negated", "speculation": "uncertain"}


def tag(texts: list[str], work: Path) -> list[list[dict[str, Any]]]:
    """The mentions of the `dictionary` method, which learns its trust from the unlabelled abstracts."""
    paths = {kind: product.data(f"dictionaries/{name}.tsv.gz") for kind, name in DICTIONARIES.items()}
    settings = {
        "output": work,
        "corpus": product.data("text/unlabelled.pubtator.gz"),
        "entities": {kind: {"dictionary": path} for kind, path in paths.items()},
        "model.method": "dictionary",
    }
    lines = subprocess.check_output(
        product.command("tag", product.MAIN_PIPELINE, settings), input="\n".join(texts).encode()
    )
    return [json.loads(line)["mentions"] for line in lines.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["full_papers", "abstracts"], help="choose rules on the first only")
    parser.add_argument("--errors", action="store_true", help="also print each disagreement")
    parser.add_argument("--work", type=Path, default=product.ROOT / "out/negation", help="where the model is made")
    args = parser.parse_args()
    with gzip.open(product.data(f"gold/negation/bioscope-{args.part}.jsonl.gz")) as file:
        sentences = [json.loads(line) for line in file]
    found, rows = tag([sentence["text"] for sentence in sentences], args.work), []
    for kind, flag in FLAGS.items():
        counts: Counter[tuple[bool, bool]] = Counter()
        for sentence, mentions in zip(sentences, found, strict=True):
            text, scopes = sentence["text"], [one["scope"] for one in sentence["scopes"] if one["type"] == kind]
            for mention in mentions:
                start, end = mention["start_char"], mention["end_char"]
                is_in_scope = any(first <= start and end <= last for first, last in scopes)
                counts[is_in_scope, mention[flag]] += 1
                if args.errors and is_in_scope != mention[flag]:
                    print(kind, "missed" if is_in_scope else "extra", f"{text[:start]}«{text[start:end]}»{text[end:]}")
        right, extra, missed = counts[True, True], counts[False, True], counts[True, False]
        shares = [right / (right + extra), right / (right + missed), 2 * right / (2 * right + extra + missed)]
        rows.append([kind, str(counts.total()), str(right + missed), *(f"{100 * share:.1f}" for share in shares)])
    product.print_table(["BioScope", "Mentions", "In a scope", "Precision", "Recall", "F1"], rows)


if __name__ == "__main__":
    main()
