"""The spaCy component `syngen`. spaCy finds it by itself, through the package's entry point."""

from dataclasses import asdict

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

from . import Tagger, UsageError


class SpanTagger:
    """Puts a span for each mention in `doc.spans[spans_key]`, with the type as `label_` and the concept as `kb_id_`.

    A span is widened to whole tokens. The group's `attrs["mentions"]` has each one's exact offsets and other columns.
    """

    def __init__(self, tagger: Tagger, spans_key: str) -> None:
        self.tagger, self.spans_key = tagger, spans_key

    def __call__(self, doc: Doc) -> Doc:
        mentions = self.tagger.annotate(doc.text)
        spans = [
            doc.char_span(m.start_char, m.end_char, m.entity_type, m.concept_id or 0, alignment_mode="expand")
            for m in mentions
        ]
        attrs = {"mentions": [asdict(mention) for mention in mentions]}
        doc.spans[self.spans_key] = SpanGroup(doc, name=self.spans_key, attrs=attrs, spans=spans)
        return doc


def make(
    nlp: Language, name: str, model: str | None, pipeline: str | None, dictionary: dict[str, str] | None, spans_key: str
) -> SpanTagger:
    if model and not pipeline and not dictionary:
        return SpanTagger(Tagger(model), spans_key)
    if pipeline and not model and not dictionary:
        return SpanTagger(Tagger.from_pipeline(pipeline), spans_key)
    if dictionary and not model and not pipeline:
        return SpanTagger(Tagger.from_dictionary(dictionary), spans_key)
    raise UsageError("the component's config must have one of `model`, `pipeline` and `dictionary`")


DEFAULTS = {"model": None, "pipeline": None, "dictionary": None, "spans_key": "syngen"}
Language.factory("syngen", default_config=DEFAULTS, assigns=["doc.spans"], func=make)
