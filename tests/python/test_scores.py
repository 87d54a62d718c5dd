"""`eval` against an independent scorer: a script that SYNGEN_SCORER names, which reads an output folder."""

import json
import os
import subprocess
import sys

import product
import pytest
from accuracy import BENCHMARKS


@pytest.mark.skipif("SYNGEN_SCORER" not in os.environ, reason="SYNGEN_SCORER is not set")
@pytest.mark.parametrize("name", BENCHMARKS)
def test_eval_agrees_with_the_independent_scorer(tmp_path, name):
    pipeline = product.ROOT / f"pipelines/benchmarks/{name}.yaml"
    gold = product.data(f"gold/{BENCHMARKS[name][0]}/train.pubtator.gz")
    alt_ids = ["--alt-ids", str(product.data("dictionaries/disease-2012-alt-ids.tsv"))] if name == "ncbi" else []
    settings = {"output": tmp_path, "corpus": gold, "model.method": "dictionary"}
    product.run(tmp_path, settings, pipeline=pipeline)
    [ours] = product.evaluate(pipeline, gold, settings, *alt_ids)
    scorer = [sys.executable, os.environ["SYNGEN_SCORER"], gold, tmp_path, "--type", ours["entity_type"], *alt_ids]
    for measure, theirs in json.loads(subprocess.check_output(scorer)).items():
        assert (ours[measure] and {figure: ours[measure][figure] for figure in theirs}) == theirs
