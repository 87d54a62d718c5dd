"""Small projects for the tests of the installed Python package."""

import tarfile

import product
import pytest
from syngen_pipeline import Tagger

TERMS = "id\tname\nD:1\tAsthma\nD:2\tHeart Failure\nD:2\tcardiac failure\nD:3\tGout\n<i>\t<b>\u03b2</b> pain\n"


@pytest.fixture
def pipeline(tmp_path):
    (tmp_path / "terms.tsv").write_text(TERMS, "utf-8")
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/a.txt").write_text("Gout.")
    file = tmp_path / "pipeline.yaml"
    file.write_text(
        "output: out\ncorpus: corpus\nentities: {disease: {dictionary: terms.tsv}}\nmodel: {method: dictionary}\n"
    )
    return file


@pytest.fixture(scope="session")
def tagger(tmp_path_factory):
    terms = tmp_path_factory.mktemp("terms") / "${HOME} 😀.tsv"
    terms.write_text(TERMS, "utf-8")
    made = Tagger.from_dictionary({"disease": terms})
    terms.unlink()
    return made


@pytest.fixture(params=["distilled", "joint", "syngen"])
def trained(request, tmp_path):
    """A project with a tiny model of release 1."""
    with tarfile.open(product.ROOT / f"tests/releases/1/{request.param}.tar.gz") as archive:
        archive.extractall(tmp_path / "project", filter="data")
    return tmp_path / "project"
