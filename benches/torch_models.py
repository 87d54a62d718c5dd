"""The syngen and joint networks in plain PyTorch, with random weights, as peers for gpu.py."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

TYPES = 3
SPAN_WIDTH = 192
CONCEPTS = 256
SPAN_PIECES = 2
WARM_UP_ROUNDS = 3
# A batch is sorted by length and padded in groups. Each rate is the best of these numbers of groups.
GROUPS = (1, 4)


class Peer:
    """It has fused attention and fused AdamW, frozen embeddings and no dropout."""

    def __init__(self, config: Mapping[str, Any], device: str, half: bool) -> None:
        width, self.heads = config["hidden_size"], config["num_attention_heads"]
        inner, self.vocabulary = config["intermediate_size"], config["vocab_size"]
        self.device, self.half = torch.device(device), half

        def linears(**shapes: tuple[int, int]) -> Any:
            return nn.ModuleDict({name: nn.Linear(*shape) for name, shape in shapes.items()})

        def layer() -> Any:
            parts = linears(qkv=(width, 3 * width), mix=(width, width), expand=(width, inner), contract=(inner, width))
            parts.update({"first": nn.LayerNorm(width), "second": nn.LayerNorm(width)})
            return parts

        self.words, self.positions = (torch.randn(rows, width, device=device) for rows in (self.vocabulary, 128))
        self.layers = nn.ModuleList(layer() for _ in range(config["num_hidden_layers"])).to(device)
        self.head = linears(
            hidden=(width, width),
            output=(width, TYPES),
            parts=(width, 3 * SPAN_WIDTH + 1),
            types=(SPAN_WIDTH, TYPES),
            concepts=(SPAN_WIDTH, CONCEPTS),
        ).to(device)
        self.parameters = [*self.layers.parameters(), *self.head.parameters()]
        self.optimiser = torch.optim.AdamW(self.parameters, lr=1e-5, fused=True)

    def encode(self, pieces: Tensor, is_real: Tensor) -> Tensor:
        x = self.words[pieces] + self.positions[: pieces.shape[1]]
        x = functional.layer_norm(x, x.shape[-1:])
        for layer in self.layers:
            query, key, value = layer["qkv"](x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(query, key, value, is_real[:, None, None, :])
            x = layer["first"](x + layer["mix"](attended.transpose(1, 2).flatten(2)))
            x = layer["second"](x + layer["contract"](functional.gelu(layer["expand"](x))))
        return x

    def syngen(self, states: Tensor) -> Tensor:
        return self.head["output"](functional.gelu(self.head["hidden"](states[:, 0])))

    def span_vectors(self, states: Tensor) -> Tensor:
        start, end, inner, attention = self.head["parts"](states).float().split(SPAN_WIDTH, 2)
        weights = (4 * torch.tanh(attention / 4)).exp()
        vectors = []
        for length in range(1, SPAN_PIECES + 1):
            pooled = (inner * weights).unfold(1, length, 1).sum(3) / weights.unfold(1, length, 1).sum(3)
            vectors.append(start[:, : pooled.shape[1]] + end[:, length - 1 :] + pooled)
        return functional.gelu(torch.cat(vectors, 1)).flatten(0, 1)

    def results(self, model: str, groups: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
        """A vector for each sequence or span."""
        states = [self.encode(pieces.to(self.device), is_real.to(self.device)) for pieces, is_real in groups]
        return torch.cat([(self.syngen if model == "syngen" else self.span_vectors)(group) for group in states])

    def score(self, model: str, groups: Sequence[tuple[Tensor, Tensor]]) -> None:
        with torch.inference_mode(), torch.autocast(self.device.type, torch.float16, enabled=self.half):
            results = self.results(model, groups)
            (results if model == "syngen" else self.head["types"](results)).sigmoid().cpu()

    def learn(self, model: str, groups: Sequence[tuple[Tensor, Tensor]]) -> None:
        """SynGen's two regularisers are left out. They are a small part of a step."""
        results = self.results(model, groups)
        logits = results if model == "syngen" else self.head["types"](results)
        loss = functional.binary_cross_entropy_with_logits(logits, torch.zeros_like(logits))
        if model == "joint":
            loss = loss - self.head["concepts"](results[::40]).log_softmax(1)[:, 0].mean()
        loss.backward()
        nn.utils.clip_grad_norm_(self.parameters, 1.0)
        self.optimiser.step()
        self.optimiser.zero_grad()

    def padded(self, lengths: Sequence[int], count: int) -> list[tuple[Tensor, Tensor]]:
        groups = torch.tensor(sorted(lengths)).chunk(count)
        masks = [torch.arange(int(group.max())) < group[:, None] for group in groups]
        return [(torch.randint(self.vocabulary, mask.shape), mask) for mask in masks]

    def rate(self, job: str, lengths: Sequence[int], seconds: float) -> float:
        """Real pieces a second, for a job such as `syngen scoring`."""
        model, task = job.split()
        work = self.score if task == "scoring" else self.learn
        return sum(lengths) * max(self.per_second(work, model, self.padded(lengths, n), seconds) for n in GROUPS)

    def per_second(self, work: Callable[[str, Any], None], model: str, groups: Any, seconds: float) -> float:
        for _ in range(WARM_UP_ROUNDS):
            work(model, groups)
        self.wait()
        start, rounds = time.perf_counter(), 0
        while time.perf_counter() - start < seconds:
            work(model, groups)
            rounds += 1
        self.wait()
        return rounds / (time.perf_counter() - start)

    def wait(self) -> None:
        self.parameters[0].flatten()[0].item()
