"""Floors for F1 on the dev splits, so that no change loses accuracy unnoticed. Raise them when it rises."""

import argparse

import accuracy
import pytest

# Recognition and linking. Matching has nothing random in it, so these lie just below its figures.
DICTIONARY = {
    "ncbi": (71.5, 72.6),
    "bc5cdr-disease": (77.0, 74.5),
    "bc5cdr-chemical": (86.8, 82.6),
    "bc4chemd": (54.7, 0),
    "s800": (69.5, 77.4),
    "linnaeus": (97.1, 85.0),
}
# A small share of the default training, with the default thresholds.
BRIEF = [
    "annotate=",
    "train.documents=2000",
    "train.negatives={count: 2000, filter: {max_names: 2000}}",
    "train.syngen.steps=40",
    "train.joint={sentences: 1200, epochs: 1}",
    "train.distilled.sentences=2500",
]


def figures(name, method, work, settings=()):
    arguments = argparse.Namespace(split="dev", method=method, work=work, set=settings, baselines=None)
    result = accuracy.evaluate(name, arguments)[method]
    return result["ner"]["f1"], (result["linking"] or {}).get("f1", 0), result["recall_outside_dictionary"]["percent"]


@pytest.mark.parametrize("name", accuracy.BENCHMARKS)
def test_matching_keeps_its_accuracy(tmp_path, name):
    recognition, linking, _ = figures(name, "dictionary", tmp_path)
    assert recognition >= DICTIONARY[name][0] and linking >= DICTIONARY[name][1]


def test_a_briefly_trained_model_keeps_its_accuracy_and_finds_names_that_the_dictionary_lacks(tmp_path):
    recognition, linking, outside = figures("bc5cdr-chemical", "distilled", tmp_path, BRIEF)
    # Training differs between processors, so these leave room. Matching alone finds 39% of those outside.
    assert recognition >= 85.5 and linking >= 80 and outside >= 52
