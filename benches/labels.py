"""Reads a gold corpus's labels, for the benchmarks that look at single mentions."""

import gzip
import re
from collections import defaultdict
from pathlib import Path

# The NCBI corpus has four labels for its one type.
DISEASE_LABELS = ("specificdisease", "diseaseclass", "modifier", "compositemention")


def bare(concept_id: str) -> str:
    return concept_id.rpartition(":")[2].strip()


class Labels:
    """The starts, ends and main ids of the labels, by entity type and document."""

    def __init__(self, gold: Path, alt_ids: Path | None) -> None:
        pairs = [line.split("\t") for line in alt_ids.read_text().splitlines()] if alt_ids else []
        self.main_ids = {bare(other): bare(main) for main, other in pairs}
        self.labels: dict[tuple[str, str], list[tuple[int, int, set[str]]]] = defaultdict(list)
        with gzip.open(gold, "rt", encoding="utf-8") as lines:
            for cells in (line.rstrip("\n").split("\t") for line in lines):
                if len(cells) > 5 and cells[1].isdigit():
                    ids = {self.main_id(one) for one in re.split(r"[|+,]", cells[5])}
                    entity_type = "disease" if cells[4].lower() in DISEASE_LABELS else cells[4].lower()
                    self.labels[entity_type, cells[0]].append((int(cells[1]), int(cells[2]), ids))

    def main_id(self, concept_id: str) -> str:
        return self.main_ids.get(bare(concept_id), bare(concept_id))
