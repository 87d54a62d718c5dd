"""Mentions and links as Python objects, and their display in a notebook."""

import html
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

COLOURS = ("#cfe3ff", "#ffe9a8", "#c9eccb", "#f3d1f0", "#c5eef0", "#ffd4cc")


@dataclass(frozen=True, slots=True, repr=False)
class Mention:
    """A row of the table `mentions`. `text[start_char:end_char]` is the `mention`."""

    __module__ = "syngen_pipeline"

    doc_id: str
    version: int
    source: str
    start_char: int
    end_char: int
    mention: str
    entity_type: str
    section: str
    sentence: int
    score: float
    concept_id: str | None
    concept_name: str | None
    link_score: float | None
    evidence: str
    concept_ids: list[str]
    link_kind: str | None
    link_confidence: float | None
    negated: bool | None
    uncertain: bool | None
    sentence_start: int
    sentence_end: int

    def __repr__(self) -> str:
        return f"<Mention {self.mention!r} {self.start_char}:{self.end_char}, {_label(self)}>"

    def __hash__(self) -> int:
        return hash((self.start_char, self.end_char, self.entity_type, self.mention))


class Mentions(list[Mention]):
    """The mentions of `text`, in order. A notebook shows them highlighted."""

    __module__ = "syngen_pipeline"

    def __init__(self, mentions: Iterable[Mention] = (), text: str = "") -> None:
        super().__init__(mentions)
        self.text = text

    def _repr_html_(self) -> str:
        parts, position = [], 0
        for group in _overlapping(self):
            start, end = group[0].start_char, max(mention.end_char for mention in group)
            colour = COLOURS[zlib.crc32(group[0].entity_type.encode()) % len(COLOURS)]
            labels = "; ".join(f"{m.mention}: {_label(m)}" if len(group) > 1 else _label(m) for m in group)
            parts += [
                html.escape(self.text[position:start]),
                f'<mark style="background: {colour}; color: black; padding: 2px; border-radius: 3px">',
                html.escape(self.text[start:end]),
                f' <small style="color: #444">[{html.escape(labels)}]</small></mark>',
            ]
            position = end
        # MathJax leaves `pre` alone, so a dollar sign starts no formula.
        style = "white-space: pre-wrap; word-break: normal; font-family: inherit; line-height: 1.9"
        return f'<pre style="{style}">{"".join(parts)}{html.escape(self.text[position:])}</pre>'


@dataclass(frozen=True, slots=True)
class Link:
    """One of the concepts for a term. `accepted` says whether it is the best, and close enough to be believed."""

    __module__ = "syngen_pipeline"

    term: str
    rank: int | None
    concept_id: str | None
    concept_name: str | None
    link_kind: str | None
    link_score: float | None
    link_confidence: float | None
    accepted: bool


def _label(mention: Mention) -> str:
    concept = mention.concept_id and f"{mention.concept_name} ({mention.concept_id})"
    parts = (mention.entity_type, concept, mention.negated and "negated", mention.uncertain and "uncertain")
    return ", ".join(part for part in parts if part)


def _overlapping(mentions: Iterable[Mention]) -> list[list[Mention]]:
    """Groups the mentions that overlap, since they share one highlight."""
    groups: list[list[Mention]] = []
    end = 0
    for mention in sorted(mentions, key=lambda mention: mention.start_char):
        if mention.start_char >= end:
            groups.append([])
        groups[-1].append(mention)
        end = max(end, mention.end_char)
    return groups
