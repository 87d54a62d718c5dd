"""The source's imports point only down the list in docs/architecture.md, and the files of a folder form no cycle."""

import graphlib
import re

import product
import pytest

SOURCE = product.ROOT / "src"
# The modules of one line may not import each other.
LAYERS = [
    "python",
    "cli",
    "tagger",
    "pipeline",
    "config",
    "report",
    "review",
    "eval export tally",
    "output",
    "train",
    "annotate",
    "model",
    "link",
    "nn",
    "lexicon",
    "assertion corpus dictionary",
    "fetch",
    "formats",
    "store",
    "text",
    "parallel progress stop timing versions",
    "error",
]
DEPTH = {name: depth for depth, line in enumerate(LAYERS) for name in line.split()}
FILES = [file for file in SOURCE.rglob("*.rs") if file.stem not in ("lib", "main") and not file.stem.endswith("tests")]


def code(file):
    """Without comments and tests."""
    text = re.split(r"#\[cfg\(test\)\]\n(#\[path.*\n)?mod \w+ \{", file.read_text("utf-8"))[0]
    return re.sub(r"//.*|pub\(in [\w:]+\)", "", text)


def module(file):
    parts = file.relative_to(SOURCE).with_suffix("").parts
    return parts[:-1] if parts[-1] == "mod" else parts


MODULES = {module(file): code(file) for file in FILES}


def paths(text):
    """Each path in a text, with the braces of `use` written out."""
    text = re.sub(r"\s+as\s+\w+", "", text)
    while found := re.search(r"([\w:]+)::\{([^{}]*)\}", text):
        items = ", ".join(f"{found[1]}::{item.strip()}" for item in found[2].split(",") if item.strip())
        text = text[: found.start()] + items + text[found.end() :]
    return [tuple(path.split("::")) for path in re.findall(r"\w+(?:::\w+)+", text)]


def home(path, within):
    """The module that defines what a path names, past any `pub use`. None for another crate's."""
    if path[0] not in ("crate", "super") and (*within, path[0]) not in MODULES:
        return None
    for part in path:
        if part in ("crate", "super"):
            within = () if part == "crate" else within[:-1]
        elif (*within, part) in MODULES:
            within = (*within, part)
        else:
            uses = "\n".join(re.findall(r"\buse [^;]*;", MODULES.get(within, "")))
            source = next((source for source in paths(uses) if source[-1] == part != "self"), None)
            return home(source, within) if source else within
    return within


IMPORTS = {name: {home(path, name) for path in paths(text)} - {None, (), name} for name, text in MODULES.items()}


def test_imports_point_down():
    pairs = [(name, other) for name, others in IMPORTS.items() for other in others if other[0] != name[0]]
    assert len(pairs) > 100
    assert [pair for pair in pairs if DEPTH[pair[0][0]] >= DEPTH[pair[1][0]]] == []


@pytest.mark.parametrize("folder", [name for name in DEPTH if (SOURCE / name).is_dir()])
def test_the_files_of_a_folder_form_no_cycle(folder):
    graph = {name: others for name, others in IMPORTS.items() if name[0] == folder}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > 1


def test_only_nn_names_burn():
    assert {name[0] for name, text in MODULES.items() if "burn::" in text} == {"nn"}
