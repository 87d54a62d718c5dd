"""Runs the syngen-pipeline on PATH, for the benchmarks and for the checks in .ci."""

import json
import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MAIN_PIPELINE = ROOT / "pipelines/pubmed_annotate.yaml"


def data(name: str) -> Path:
    if "SYNGEN_DATA" not in os.environ:
        raise SystemExit("Set SYNGEN_DATA to the folder of public data that docs/accuracy.md describes.")
    return Path(os.environ["SYNGEN_DATA"]).resolve() / name


def command(name: str, pipeline: Path, settings: Mapping[str, object], *arguments: str) -> list[str]:
    sets = [part for key, value in settings.items() for part in ("--set", f"{key}={json.dumps(value, default=str)}")]
    return ["syngen-pipeline", name, str(pipeline), "--quiet", *sets, *arguments]


@dataclass
class Run:
    seconds: float
    peak_megabytes: float
    report: dict[str, Any]


def run(output: Path, settings: Mapping[str, object], *arguments: str, pipeline: Path = MAIN_PIPELINE) -> Run:
    seconds, peak = measure(command("run", pipeline, {"output": output, **settings}, *arguments))
    return Run(seconds, peak, json.loads((output / "runs/latest.json").read_text()))


def measure(arguments: Sequence[str]) -> tuple[float, float]:
    """The seconds and the peak megabytes of the whole process."""
    start = time.perf_counter()
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
    peak_kilobytes = 0
    # The peak that wait4 gives includes this Python process, from before the exec.
    while process.poll() is None:
        peak_kilobytes = max(peak_kilobytes, peak_of(process.pid))
        time.sleep(0.005)
    if process.returncode:
        raise SystemExit(f"syngen-pipeline ended with status {process.returncode}")
    return time.perf_counter() - start, peak_kilobytes * 1024 / 1e6


def peak_of(pid: int) -> int:
    """The highest resident size so far in kB, from Linux's /proc. 0 where there is none."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return 0
    return next((int(line.split()[1]) for line in lines if line.startswith("VmHWM:")), 0)


def evaluate(pipeline: Path, gold: Path, settings: Mapping[str, object], *arguments: str) -> list[dict[str, Any]]:
    printed = subprocess.check_output(command("eval", pipeline, settings, "--gold", str(gold), "--json", *arguments))
    results: list[dict[str, Any]] = json.loads(printed)["results"]
    return results


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
