"""Checks a device against the CPU, and times it beside PyTorch on the same device. It downloads nothing.

It needs syngen-pipeline on PATH, and torch 2.9 or later for the peer. docs/gpu.md explains the tables.
"""

import argparse
import importlib.util
import json
import subprocess
from typing import Any

import product

TOLERANCE = 1e-3
# A device only trains this network, which the CPU then scores. So it may round its factors, as CUDA does.
TOLERANCES = {"distilled": 1e-2}


def trial(device: str, size: str, precision: str, memory_gb: float, seconds: int) -> dict[str, Any]:
    options = {"device": device, "size": size, "precision": precision, "memory-gb": memory_gb, "seconds": seconds}
    arguments = [f"--{name}={value}" for name, value in options.items()]
    process = subprocess.run(["syngen-pipeline", "trial", *arguments], stdout=subprocess.PIPE)
    if process.returncode:
        raise SystemExit(process.returncode)
    result: dict[str, Any] = json.loads(process.stdout)
    return result


def passes(name: str, parity: dict[str, Any]) -> bool:
    """A value that is not a number arrives as None."""
    difference, loss = parity["differences"][0], parity["loss"]
    return (
        difference is not None and difference <= TOLERANCES.get(name, TOLERANCE) and (loss is None or loss[1] < loss[0])
    )


def parity_row(name: str, parity: dict[str, Any]) -> list[str]:
    full, half, *_ = [*("NaN" if value is None else f"{value:.0e}" for value in parity["differences"]), ""]
    losses = [f"{loss[0]:.3f} to {loss[1]:.3f}" if loss else "" for loss in (parity["loss"], parity["cpu_loss"])]
    return [name, full, half, *losses, "yes" if passes(name, parity) else "NO"]


def torch_device(result: dict[str, Any]) -> str | None:
    """PyTorch's name for the same hardware, where that is certain. Vulkan numbers its devices differently."""
    import torch

    name, description = result["devices"][0].removeprefix("tch:"), result["description"]
    if name == "cpu" or "not a GPU" in description:
        return "cpu"
    if name.startswith("metal"):
        return "mps" if torch.backends.mps.is_available() else None
    cards = {f"cuda:{index}": torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())}
    return name if name in cards else next((card for card, model in cards.items() if model in description), None)


def peer_rates(result: dict[str, Any], seconds: int) -> tuple[str, dict[str, float]]:
    if not importlib.util.find_spec("torch"):
        return "PyTorch is not installed, so there is no peer.", {}
    import torch
    import torch_models

    if not (device := torch_device(result)):
        return "PyTorch cannot use this device, so there is no peer.", {}
    torch.set_num_threads(result["threads"])
    # As the product's back ends do: burn's own CUDA kernels multiply f32 as TF32, and libtorch's do not.
    torch.backends.cuda.matmul.fp32_precision = "tf32" if result["devices"][0].startswith("cuda") else "ieee"
    peer = torch_models.Peer(result["encoder"], device, result["half"])
    jobs = {job: rate["lengths"] for job, rate in result["rates"].items() if not job.startswith("distilled")}
    rates = {job: peer.rate(job, lengths, seconds) for job, lengths in jobs.items()}
    return f"The peer is PyTorch {torch.__version__} on {device}.", rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto", help="as for syngen-pipeline (default: auto)")
    parser.add_argument("--size", choices=["tiny", "mini", "base"], default="base", help="the encoder's shape")
    parser.add_argument("--precision", choices=["auto", "half", "full"], default="auto", help="as device.precision")
    parser.add_argument("--memory-gb", type=float, default=8, help="as device.memory_gb (default: 8)")
    parser.add_argument("--seconds", type=int, default=10, help="for each rate; 0 checks parity only")
    arguments = parser.parse_args()
    result = trial(arguments.device, arguments.size, arguments.precision, arguments.memory_gb, arguments.seconds)
    print(f"Device: {result['description']}. Encoder: {arguments.size}. Threads: {result['threads']}.\n")
    header = ["Network", "Difference in f32", "In f16", "Loss", "Loss on the CPU", "Passes"]
    product.print_table(header, [parity_row(name, parity) for name, parity in result["parity"].items()])
    if result["rates"]:
        line, theirs = peer_rates(result, arguments.seconds)
        print(f"\n{line}\n")
        rows = []
        for job, rate in result["rates"].items():
            ours = rate["pieces_per_second"]
            peer = [f"{theirs[job]:,.0f}", f"{ours / theirs[job]:.2f}×"] if job in theirs else ["", ""]
            rows.append([job, f"{ours:,.0f}", *peer])
        product.print_table(["Pieces/s", "Product", "PyTorch", "Ratio"], rows)
    if not all(passes(name, parity) for name, parity in result["parity"].items()):
        raise SystemExit("The device differs too much from the CPU, or its loss does not fall.")


if __name__ == "__main__":
    main()
