"""What the product's speed is compared with. Each runs on one thread and returns a rate per second."""

import gzip
import random
import re
import time
from pathlib import Path
from typing import Any

import torch
from lxml import etree
from transformers import AutoModel, AutoTokenizer, logging

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
torch.set_num_threads(1)
logging.set_verbosity_error()
logging.disable_progress_bar()


def lxml_records(path: Path) -> float:
    """Parses the XML and takes out id, title and abstract. It writes nothing."""
    start, records = time.perf_counter(), 0
    with gzip.open(path) as file:
        for _, record in etree.iterparse(file, tag="PubmedArticle"):
            record.findtext("MedlineCitation/PMID")
            for part in ("ArticleTitle", "Abstract/AbstractText"):
                for element in record.iterfind(f"MedlineCitation/Article/{part}"):
                    "".join(map(str, element.itertext()))
            record.clear()
            records += 1
    return records / (time.perf_counter() - start)


def network() -> tuple[Any, Any, torch.nn.Module]:
    encoder = AutoModel.from_pretrained(ENCODER, add_pooling_layer=False).eval()
    width = encoder.config.hidden_size
    head = torch.nn.Sequential(torch.nn.Linear(width, width), torch.nn.GELU(), torch.nn.Linear(width, 1))
    return AutoTokenizer.from_pretrained(ENCODER), encoder, head


def paper_abstracts(texts: list[str], timed_spans: int = 2048) -> float:
    """The paper's inference: every span of up to 10 tokens in a sentence, padded to 25 pieces.

    Every span costs the same, so a random sample of them is timed, and scaled to all.
    """
    tokenizer, encoder, head = network()
    sentences = [re.findall(r"\w+|[^\w\s]", s) for text in texts for s in re.split(r"(?<=[.?!]) (?=[A-Z])", text)]
    spans = [" ".join(s[i:j]) for s in sentences for i in range(len(s)) for j in range(i + 1, min(len(s), i + 10) + 1)]
    sample = random.Random(1).sample(spans, timed_spans)
    start = time.perf_counter()
    with torch.inference_mode():
        for first in range(0, timed_spans, 64):
            batch = sample[first : first + 64]
            inputs = tokenizer(batch, padding="max_length", max_length=25, truncation=True, return_tensors="pt")
            head(encoder(**inputs).last_hidden_state.mean(1)).sigmoid()
    return len(texts) / ((time.perf_counter() - start) * len(spans) / timed_spans)


def pytorch_training_pieces(names: list[str], negatives: list[str], steps: int, padded: bool) -> float:
    """Fine-tuning in f32 as the product does it: 32 names and 96 negatives, frozen embeddings, no dropout, AdamW.

    With `padded`, each batch is padded to its longest text, and only real pieces count.
    Without, all texts have 8 pieces, which real ones do not: that is PyTorch's best case.
    """
    tokenizer, encoder, head = network()
    encoder.embeddings.requires_grad_(False)
    weights = [weight for weight in (*encoder.parameters(), *head.parameters()) if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, lr=1e-4, fused=True)
    targets = torch.tensor([1.0] * 32 + [0.0] * 96)
    rng, pieces, start = random.Random(1), 0, 0.0
    for step in range(steps + 1):
        if step == 1:  # The first step warms up.
            pieces, start = 0, time.perf_counter()
        texts = rng.sample(names, 32) + rng.sample(negatives, 96)
        texts = texts if padded else [f"{text} " * 8 for text in texts]
        inputs = tokenizer(texts, padding=True, max_length=25 if padded else 8, truncation=True, return_tensors="pt")
        mask = inputs["attention_mask"].unsqueeze(-1)
        pooled = (encoder(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1)
        torch.autograd.backward(torch.nn.functional.binary_cross_entropy_with_logits(head(pooled)[:, 0], targets))
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        pieces += int(mask.sum())
    return pieces / (time.perf_counter() - start)
