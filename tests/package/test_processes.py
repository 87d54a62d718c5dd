"""Runs, signals, threads, worker processes and the command."""

import fcntl
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pyarrow as pa
import pytest
from syngen_pipeline import InputError, LockedError, Tagger, UsageError, _progress, run

COMMAND = Path(sys.executable).with_name("syngen-pipeline")
TEXT = "Old patients with colitis"


def work(tagger):
    rows = tagger.annotate_table(pa.table({"text": [TEXT] * 20})).num_rows
    return tagger.annotate(TEXT), rows, tagger.link(["colitis"])


def send_work(tagger, results):
    results.put(work(tagger))


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_find_what_their_parent_has_found(trained, method):
    tagger, context = Tagger(trained / "out/model"), multiprocessing.get_context(method)
    wanted = work(tagger)
    assert wanted[1] == 20
    # A forked process inherits the tagger, and a pool gets a copy.
    results = context.Queue()
    context.Process(target=send_work, args=(tagger, results), daemon=True).start()
    assert results.get(timeout=60) == wanted
    with context.Pool(2) as pool:
        assert pool.map_async(work, [tagger] * 3).get(timeout=60) == [wanted] * 3


def test_a_tagger_without_a_folder_reaches_workers(tagger):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(tagger.annotate, ["gout"]) == [tagger.annotate("gout")]


def test_long_work_frees_the_gil_shows_progress_and_stops_on_ctrl_c(tagger, monkeypatch, capsys):
    # All rows share one text, so this takes little memory, and would take hours.
    texts = pa.DictionaryArray.from_arrays(pa.repeat(0, 1_000_000), ["Nothing to find here. " * 10_000])
    monkeypatch.setattr(_progress, "PATIENCE", 0)
    # A shell starts a background job with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        tagger.annotate_table(pa.table({"text": texts}))
    assert "annotate: 0%" in capsys.readouterr().err
    assert len(tagger.annotate_table(pa.table({"text": ["gout"]}))) == 1


def test_run_returns_its_report_and_shows_its_log(pipeline, capsys):
    assert run(pipeline, {"annotate.threshold": 1e-05})["counts"]["mentions"] == 1
    assert "train: " in capsys.readouterr().err
    assert run(pipeline, {"annotate.threshold": 1e-05}, progress=False)["files"]["up_to_date"] == 1
    assert capsys.readouterr().err == ""


def test_run_raises_what_the_command_exits_with(pipeline):
    with pytest.raises(UsageError, match="`until` must be one of download, "):
        run(pipeline, until="end")
    (pipeline.parent / "corpus/b.xml").write_text("<PubmedArticleSet><PubmedArticle>")
    with pytest.raises(InputError, match="1 of 2 corpus files failed. The first: .*b.xml") as raised:
        run(pipeline)
    assert raised.value.report["files"]["annotated"] == 1
    with (pipeline.parent / "out/.lock").open() as lock, pytest.raises(LockedError):
        fcntl.flock(lock, fcntl.LOCK_EX)
        run(pipeline)


def test_an_interrupted_run_ends_and_frees_its_folder(trained, monkeypatch):
    def interrupt(line):
        if line.startswith("negatives: "):
            raise KeyboardInterrupt

    monkeypatch.setattr("syngen_pipeline._run.show", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run(trained / "pipeline.yaml", {"output": trained / "new", "train.syngen.steps": 10_000_000})
    assert run(trained / "pipeline.yaml", {"output": trained / "new", "model.method": "dictionary"})["consistent"]


def test_the_wheel_has_the_command(pipeline):
    assert subprocess.run([COMMAND, "run", "none.yaml"], capture_output=True).returncode == 2
    arguments = [COMMAND, "tag", pipeline, "--input", "jsonl"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b'{"id": 1, "text": "gout"}\n')
        assert json.loads(process.stdout.readline())["mentions"][0]["concept_id"] == "D:3"
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM


def test_slurm_jobs_start_the_wheel_and_not_bare_python(pipeline):
    sbatch = pipeline.with_name("sbatch")
    sbatch.write_text('#!/bin/sh\ncat >"$0.job"\necho 1\n')
    sbatch.chmod(0o755)
    path = {**os.environ, "PATH": f"{pipeline.parent}:{os.environ['PATH']}"}
    subprocess.check_call([COMMAND, "run", pipeline, "--executor", "slurm", "--until", "train"], env=path)
    subprocess.check_call(["sh", f"{sbatch}.job"])
    assert Tagger(pipeline.parent / "out/model").entity_types == ["disease"]
