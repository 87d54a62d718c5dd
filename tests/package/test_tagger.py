"""Texts and terms in, Python objects out."""

import dataclasses
import pickle
import random
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import polars as pl
import pytest
from syngen_pipeline import InputError, Mention, Tagger, UsageError, run


def test_a_mention_has_the_columns_of_the_table(tagger):
    [mention] = tagger.annotate("No sign of asthma.")
    assert (mention.mention, mention.concept_ids, mention.negated, mention.uncertain) == (
        "asthma",
        ["D:1"],
        True,
        False,
    )
    table = tagger.annotate_table(pl.DataFrame({"text": ["No sign of asthma."]}))
    assert table.columns == [field.name for field in dataclasses.fields(Mention)]
    assert table.to_dicts() == [dataclasses.asdict(mention)]
    assert tagger.annotate(None) == tagger.annotate("") == tagger.annotate(float("nan")) == []


def test_offsets_index_python_strings(tagger):
    rng = random.Random(1)
    pieces = ["gout", "😀", "e\u0301", "\r\n", "\ud83d", "\0", "\ufeff", "  ", "漢", "."]
    for _ in range(200):
        words = rng.choices(pieces, k=12)
        text = " ".join(words)
        assert [text[m.start_char : m.end_char] for m in tagger.annotate(text)] == ["gout"] * words.count("gout")


def test_link_gives_a_row_for_each_term_in_order(tagger):
    links = tagger.link(["cardiac failures", None, "qqq", " gout "], entity_type="disease")
    assert [(link.term, link.accepted and link.concept_id) for link in links] == [
        ("cardiac failures", "D:2"),
        ("", False),
        ("qqq", False),
        (" gout ", "D:3"),
    ]
    assert [link.concept_name for link in tagger.link("asthma")] == ["Asthma"]
    with pytest.raises(UsageError, match="`entity_type` must be one of the model's types: disease"):
        tagger.link(["gout"], "drug")
    with pytest.raises(UsageError, match="term 2: a term may have at most"):
        tagger.link(["gout", "x" * 2000])


def test_in_the_display_text_stays_text(tagger):
    found = tagger.annotate("<script>x</script> & no <b>β</b> pain")
    assert len(found) == 1
    page = ElementTree.fromstring(found._repr_html_())
    assert [element.tag for element in page.iter()] == ["pre", "mark", "small"]
    assert page.text == "<script>x</script> & no " + found.text[24 : found[0].start_char]
    assert page.find("mark/small").text == "[disease, <b>β</b> pain (<i>), negated]"
    assert pickle.loads(pickle.dumps(found)).text == found.text


def test_a_pickle_holds_the_model_settings_and_corrections(pipeline):
    folder = pipeline.parent
    (folder / "fix.tsv").write_text("mention\tverdict\npodagra\tD:3\n")
    settings = {"corrections": folder / "fix.tsv", "entities.disease.block": ["asthma"]}
    tagger = Tagger.from_pipeline(pipeline, {**settings, "annotate.assertion.negation_before": ["zilch"]})
    shutil.rmtree(folder)
    script = "import pickle, sys; t = pickle.load(sys.stdin.buffer); print(t.annotate('asthma, zilch podagra'))"
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(tagger))
    assert printed.strip() == b"[<Mention 'podagra' 14:21, disease, Gout (D:3), negated>]"


def test_errors_and_warnings_have_the_messages_of_the_command(pipeline, tagger):
    with pytest.raises(InputError, match="not a model: it has no model.json"):
        Tagger(pipeline.parent)
    with pytest.raises(UsageError, match="annotate.treshold"):
        Tagger.from_pipeline(pipeline, {"annotate.treshold": 0.9})
    with pytest.raises(InputError, match="none.tsv"):
        Tagger.from_dictionary({"drug": "none.tsv"})
    with pytest.raises(InputError, match="64 MiB"):
        tagger.annotate(" " * (65 << 20))
    with pytest.raises(TypeError, match="expected a str, and not a list"):
        tagger.annotate(["gout"])
    run(pipeline)
    with pytest.warns(UserWarning, match="the model is stale"):
        Tagger.from_pipeline(pipeline, {"model.method": "distilled"})


def test_the_package_imports_no_library_of_frames():
    script = "import sys, syngen_pipeline; print({'pandas', 'polars', 'pyarrow', 'spacy', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"


def test_the_spacy_component_fills_spans(pipeline):
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.blank("en")
    nlp.add_pipe("syngen", config={"pipeline": str(pipeline)})
    doc = Doc(nlp.vocab).from_bytes(nlp("😀 Denies cardiac failure.").to_bytes())
    spans = doc.spans["syngen"]
    assert [(span.text, span.label_, span.kb_id_) for span in spans] == [("cardiac failure", "disease", "D:2")]
    assert spans.attrs["mentions"][0]["negated"]
