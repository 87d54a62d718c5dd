"""Each device in SYNGEN_DEVICES against the CPU, through the real binary. `.ci/backends` runs these."""

import json
import os
import re
import signal
import subprocess

import gpu
import polars as pl
import product
import pytest
import torch
from transformers import BertConfig, BertModel

DEVICES = os.environ["SYNGEN_DEVICES"].split()
METHODS = ["syngen", "joint", "distilled"]
THRESHOLD = 0.3
KEY = ["doc_id", "start_char", "end_char", "entity_type", "evidence", "concept_id"]
# The sample, with a tiny encoder, and short training at a high rate.
SMALL = {
    "train.negatives.count": 400,
    "train.syngen": {"steps": 80, "pairs": 8, "negatives_per_name": 1, "learning_rate": 0.002, "beta": 0.1},
    "train.joint": {"sentences": 48, "epochs": 5, "batch_sentences": 4, "learning_rate": 0.005},
    "train.distilled": {"sentences": 48, "epochs": 5, "batch_sentences": 4, "learning_rate": 0.01},
    "annotate": {"threshold": THRESHOLD, "max_words": 3, "exact_matches": False},
    "device.precision": "full",
}


@pytest.fixture(scope="module", autouse=True)
def tiny_encoder(tmp_path_factory):
    """Random weights, and a piece for each of the sample's words."""
    folder = SMALL["model.encoder"] = tmp_path_factory.mktemp("encoder")
    text = " ".join(file.read_text("utf-8") for file in (product.ROOT / "pipelines/sample").glob("*/*"))
    pieces = ["[UNK]", "[CLS]", "[SEP]", *sorted(set(re.findall(r"\w+|\S", text.lower())))]
    (folder / "vocab.txt").write_text("\n".join(pieces), "utf-8")
    torch.manual_seed(1)
    sizes = {"hidden_size": 48, "intermediate_size": 192, "num_hidden_layers": 1, "num_attention_heads": 3}
    BertModel(BertConfig(vocab_size=len(pieces), initializer_range=0.1, **sizes)).save_pretrained(folder)


def run(output, device, settings):
    report = product.run(output, SMALL | settings, "--device", device).report
    assert [name.removesuffix(":0") for name in report["devices"]] == device.replace(":0", "").split(",")
    return output


def mentions(output):
    return {row[:-1]: row[-1] for row in pl.read_parquet(output / "mentions/*.parquet").select(*KEY, "score").rows()}


def assert_same_mentions(found, expected):
    assert sum(key[4] == "model" for key in expected) >= 20
    difference = max(abs(found[key] - expected[key]) for key in found.keys() & expected.keys())
    apart = {key: (found | expected)[key] for key in found.keys() ^ expected.keys()}
    print(f"{len(expected)} mentions, {len(apart)} not in both, scores within {difference:.0e}")
    assert difference <= gpu.TOLERANCE
    assert all(score - THRESHOLD <= gpu.TOLERANCE for score in apart.values()), apart


@pytest.mark.parametrize("device", DEVICES)
def test_invented_networks_score_and_learn_as_on_the_cpu(device):
    # The software driver emulates tensor cores, and takes minutes to tune each product in f16.
    precision = "full" if device == "vulkan" and "lvp" in os.environ.get("VK_DRIVER_FILES", "") else "auto"
    for name, parity in gpu.trial(device, "tiny", precision, 4, 0)["parity"].items():
        print(device, gpu.parity_row(name, parity))
        assert gpu.passes(name, parity) and parity["spread"] > 100 * gpu.TOLERANCE
        assert all(difference < 0.02 for difference in parity["differences"][1:])
        if parity["loss"]:
            # The CPU may train in bfloat16.
            assert parity["loss"] == pytest.approx(parity["cpu_loss"], abs=0.01 * parity["loss"][0])


@pytest.fixture(scope="module")
def on_cpu(tmp_path_factory):
    return {method: run(tmp_path_factory.mktemp(method), "cpu", {"model.method": method}) for method in METHODS}


@pytest.mark.parametrize("device", DEVICES)
def test_a_pipeline_filters_and_trains_there_and_the_cpu_loads_its_models(device, on_cpu, tmp_path):
    output = tmp_path / "device"
    for method in METHODS:
        run(output, device, {"model.method": method})
        curve = [point["loss"] for point in json.loads((output / "model/training.json").read_text())["curve"]]
        first, last = sum(curve[:5]) / 5, sum(curve[-5:]) / 5
        print(f"{device}, {method}: loss from {first:.3f} to {last:.3f}")
        assert last < 0.8 * first
        assert_same_mentions(
            mentions(output), mentions(run(tmp_path / method, "cpu", {"model.from": output / "model"}))
        )
    ours, expected = (pl.read_parquet(folder / "negatives.parquet") for folder in (output, on_cpu["distilled"]))
    assert ours["text"].equals(expected["text"]) and expected["distance"].max() > 100 * gpu.TOLERANCE
    assert (ours["distance"] - expected["distance"]).abs().max() <= gpu.TOLERANCE


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("device", DEVICES)
def test_a_model_from_the_cpu_gives_the_same_mentions_there(device, method, on_cpu, tmp_path):
    output = run(tmp_path, device, {"model.from": on_cpu[method] / "model"})
    assert_same_mentions(mentions(output), mentions(on_cpu[method]))


@pytest.mark.skipif(len(DEVICES) < 2, reason="there is one device")
def test_several_devices_share_the_scoring(on_cpu, tmp_path):
    output = run(tmp_path, ",".join(DEVICES), {"model.from": on_cpu["syngen"] / "model"})
    assert_same_mentions(mentions(output), mentions(on_cpu["syngen"]))


@pytest.mark.skipif("tch:cpu" not in DEVICES, reason="it is libtorch that has destructors")
def test_a_signal_in_the_middle_of_a_long_step_ends_the_run_cleanly(tmp_path):
    long_steps = {"steps": 1000, "pairs": 512, "negatives_per_name": 16}
    settings = SMALL | {"output": tmp_path, "model.method": "syngen", "train.syngen": long_steps}
    command = [word for word in product.command("run", product.MAIN_PIPELINE, settings) if word != "--quiet"]
    verbose = os.environ | {"RUST_BACKTRACE": "1"}
    with subprocess.Popen([*command, "--device", "tch:cpu"], env=verbose, stderr=subprocess.PIPE, text=True) as process:
        assert any("passes" in line for line in process.stderr)
        process.terminate()
        assert re.fullmatch(
            r"error: stopped by signal 15; the next run goes on from here \[\S+\]\n", process.stderr.read()
        )
    assert process.returncode == 128 + signal.SIGTERM


def test_without_a_gpu_auto_takes_the_cpu_and_a_named_one_has_a_remedy(on_cpu, tmp_path):
    def attempt(*arguments):
        settings = {"output": tmp_path, "model.from": on_cpu["distilled"] / "model"}
        command = [word for word in product.command("run", product.MAIN_PIPELINE, settings) if word != "--quiet"]
        hidden = {"VK_DRIVER_FILES": str(tmp_path / "none.json"), "CUDA_VISIBLE_DEVICES": ""}
        return subprocess.run([*command, *arguments], env=os.environ | hidden, capture_output=True, text=True)

    for device, remedy in [("vulkan", "vulkaninfo"), ("tch:cuda", "nvidia-smi")]:
        failed = attempt("--device", device)
        assert failed.returncode == 1 and "was not found" in failed.stderr and remedy in failed.stderr
    done = attempt()
    assert done.returncode == 0 and "device: cpu (no usable GPU was found)" in done.stderr
