"""Other ways to annotate in bulk. Each is set up outside the timing, runs on one thread, and writes nothing."""

import gzip
import itertools
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import spacy
from lxml import etree
from spacy.matcher import PhraseMatcher

Annotate = Callable[[str], object]
# Each name with its concept's id.
Names = list[tuple[str, str]]


def abstracts(path: Path) -> Iterator[str]:
    with gzip.open(path) as file:
        for _, record in etree.iterparse(file, tag="PubmedArticle"):
            parts = record.xpath("*/Article/ArticleTitle | */Article/Abstract/AbstractText")
            yield " ".join("".join(part.itertext()) for part in parts)
            record.clear()


def rate(annotate: Annotate, path: Path, count: int | None) -> float:
    """Records a second, from the .xml.gz on, over the file's first `count` or over all."""
    start, done = time.perf_counter(), 0
    for text in itertools.islice(abstracts(path), count):
        annotate(text)
        done += 1
    return done / (time.perf_counter() - start)


def phrase_matcher(names: Names) -> Annotate:
    nlp = spacy.blank("en")
    matcher = PhraseMatcher(nlp.vocab, attr="LOWER")
    for (_, concept), pattern in zip(names, nlp.tokenizer.pipe(name for name, _ in names), strict=True):
        matcher.add(concept, [pattern])
    return lambda text: matcher(nlp.make_doc(text))


def quickumls(names: Names) -> Annotate:
    """With a blank English tokenizer and spaCy's stop words, so that it downloads nothing."""
    from quickumls import QuickUMLS
    from quickumls.install import parse_and_encode_ngrams

    folder = tempfile.TemporaryDirectory()
    root = Path(folder.name)
    rows = ((name, concept, {"T047"}, 1) for name, concept in {(name.lower(), concept) for name, concept in names})
    parse_and_encode_ngrams(rows, str(root / "umls-simstring.db"), str(root / "cui-semtypes.db"), "unqlite")
    (root / "lowercase.flag").touch()
    (root / "database_backend.flag").write_text("unqlite")
    nlp = spacy.blank("en")
    nltk = SimpleNamespace(corpus=SimpleNamespace(stopwords=SimpleNamespace(words=lambda *_: nlp.Defaults.stop_words)))
    with mock.patch("quickumls.core.nltk", nltk), mock.patch("spacy.load", return_value=nlp):
        matcher = QuickUMLS(str(root))
    # The closure keeps the folder alive.
    return lambda text: (folder, matcher.match(text))


def onnx_tagger(file: str) -> Annotate:
    """One pass of all-MiniLM-L6-v2 for each abstract, which is the least that a token tagger does."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from peers import ENCODER
    from transformers import AutoTokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}"), options)
    tokenizer: Any = AutoTokenizer.from_pretrained(ENCODER)
    return lambda text: session.run(None, dict(tokenizer(text, truncation=True, max_length=512, return_tensors="np")))


def pytorch_tagger() -> Annotate:
    import torch
    from peers import network

    tokenizer, encoder, _ = network()

    def annotate(text: str) -> object:
        with torch.inference_mode():
            return encoder(**tokenizer(text, truncation=True, max_length=512, return_tensors="pt"))

    return annotate
