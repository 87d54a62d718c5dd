"""Saves BERTs in the layouts that biomedical encoders are published in, each with what transformers computes.

With --tiny it uses small random models. Those are committed in `encoders/`, so that the tests need no torch.
Otherwise it uses bert-base-cased and bert-base-uncased from the hub, and a random model of Bioformer's shape.
"""

import argparse
import json
import string
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import BertConfig, BertForPreTraining, BertTokenizer

TEXTS = [
    "asthma",
    "BRCA1 and Wilson Disease",
    "Sjögren's syndrome with β-thalassemia",
    "Ca2+ overload (±5%) in E. coli; 心脏 and\u00a0heart\u200bfailure",
    "We gave 5-Fluorouracil to patients with colorectal carcinoma.",
]
SIZES = ["vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size"]


def random_model(*sizes, positions=512):
    torch.manual_seed(1)
    config = BertConfig(**dict(zip(SIZES, sizes, strict=True)), max_position_embeddings=positions)
    model = BertForPreTraining(config)
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter) * 0.5 / config.hidden_size**0.5
    return model


def tiny(is_cased):
    letters = (string.ascii_letters + "ö" if is_cased else string.ascii_lowercase) + string.digits + "β"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "and", "with", "##ia", *letters, *"'-+()%.;心"]
    pieces += [f"##{letter}" for letter in letters]
    tokenizer = BertTokenizer({piece: index for index, piece in enumerate(pieces)}, do_lower_case=not is_cased)
    return random_model(len(pieces), 8, 1, 2, 12, positions=64), tokenizer


def from_hub(is_cased):
    name = f"google-bert/bert-base-{'cased' if is_cased else 'uncased'}"
    return BertForPreTraining.from_pretrained(name), BertTokenizer.from_pretrained(name)


def describe(folder, model, tokenizer, **config):
    """Writes all but the weights. There is no tokenizer.json."""
    folder.mkdir(parents=True, exist_ok=True)
    config |= {key: getattr(model.config, key) for key in [*SIZES, "max_position_embeddings", "hidden_act"]}
    (folder / "config.json").write_text(json.dumps(config) + "\n")
    vocabulary = tokenizer.get_vocab()
    (folder / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)) + "\n", encoding="utf-8")
    cases = []
    for text in TEXTS:
        encoded = tokenizer(text, return_tensors="pt")
        with torch.no_grad():
            states = model.eval().bert(**encoded).last_hidden_state[0]
        first, mean = ([round(value, 6) for value in vector.tolist()] for vector in (states[0], states.mean(0)))
        cases.append({"text": text, "pieces": encoded["input_ids"][0].tolist(), "first_piece": first, "mean": mean})
    (folder / "expected.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")


def as_converted_from_tensorflow(folder, model, tokenizer):
    """BioBERT and SciBERT: the format before zip, old names, transposed storage, and nothing on casing or type."""
    describe(folder, model, tokenizer)
    state = {}
    for name, tensor in model.state_dict().items():
        old_name = name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta")
        state[old_name] = tensor.T.contiguous().T if ".layer." in name and tensor.dim() == 2 else tensor
    torch.save(state, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)


def as_masked_language_model(folder, model, tokenizer):
    """PubMedBERT and Bioformer: zip, a head that shares the embeddings' storage, and a buffer of integers."""
    describe(folder, model, tokenizer, model_type="bert", architectures=["BertForMaskedLM"])
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": tokenizer.do_lower_case}) + "\n")
    state = model.state_dict()
    state["bert.embeddings.position_ids"] = torch.arange(model.config.max_position_embeddings).expand(1, -1)
    torch.save(state, folder / "pytorch_model.bin")


def as_bare_encoder(folder, model, tokenizer):
    """SapBERT: safetensors, and no prefix."""
    describe(folder, model, tokenizer, model_type="bert", architectures=["BertModel"])
    save_file(model.bert.state_dict(), folder / "model.safetensors")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--tiny", action="store_true")
arguments = parser.parse_args()
cased, uncased = map(tiny if arguments.tiny else from_hub, (True, False))
as_converted_from_tensorflow(arguments.folder / "like-biobert", *cased)
as_masked_language_model(arguments.folder / "like-pubmedbert", *uncased)
as_converted_from_tensorflow(arguments.folder / "like-scibert", *uncased)
as_bare_encoder(arguments.folder / "like-sapbert", *uncased)
if not arguments.tiny:
    as_masked_language_model(arguments.folder / "like-bioformer", random_model(32768, 512, 8, 8, 2048), cased[1])
