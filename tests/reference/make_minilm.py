"""Writes minilm.json: what Hugging Face transformers computes for a few invented texts.

Needs torch and transformers. The result is committed, so that the tests need neither.
"""

import json
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

NAME = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = [
    "asthma",
    "Sjögren's syndrome with β-thalassemia",
    "Ca2+ overload (±5%) in E. coli; 心脏 and\u00a0heart\u200bfailure",
    "We gave 5-fluorouracil to patients with colorectal carcinoma and recorded each adverse event. " * 6,
]

tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModel.from_pretrained(NAME).eval()
cases = []
for text in TEXTS:
    encoded = tokenizer(text, return_tensors="pt")
    with torch.no_grad():
        states = model(**encoded).last_hidden_state[0]
    cases.append(
        {
            "text": text,
            "pieces": encoded["input_ids"][0].tolist(),
            "first_piece": [round(value, 6) for value in states[0].tolist()],
            "mean": [round(value, 6) for value in states.mean(0).tolist()],
        }
    )
lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
Path(__file__).with_name("minilm.json").write_text(f"[\n{lines}\n]\n")
