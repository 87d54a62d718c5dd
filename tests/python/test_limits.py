"""Small files that ask for much memory or time are read within bounds, or refused by name while other files finish."""

import gzip
import io
import resource
import subprocess
import tarfile
import time
import zipfile

import openpyxl
import polars as pl
import product
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MIB = 1 << 20
# These are caps that stop a runaway, far above what the cases need. They are no measure of speed.
MOST_BYTES, MOST_CPU_SECONDS = 1200 * MIB, 30


def with_unused_sheets(path):
    book = openpyxl.Workbook()
    book.active.append(["id", "text"])
    book.active.append([1, "asthma"])
    for _ in range(20):
        sheet = book.create_sheet()
        for row in range(1, 700):
            sheet.cell(row, 16384, 1)
    book.save(path)


def with_shared_strings(path):
    small = io.BytesIO()
    openpyxl.Workbook().save(small)
    with zipfile.ZipFile(small) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name in set(old.namelist()) - {"xl/sharedStrings.xml"}:
            new.writestr(name, old.read(name))
        with new.open("xl/sharedStrings.xml", "w") as strings:
            strings.write(b"<sst>")
            for _ in range(600):
                strings.write(b"<si><t>" + b"a" * MIB + b"</t></si>")
            strings.write(b"</sst>")


def with_long_member(path):
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        member = tarfile.TarInfo("long.txt")
        member.size = 65 * MIB
        archive.addfile(member, io.BytesIO(b"a" * member.size))


def text(make):
    return lambda path: path.write_text(make())


def parquet(make):
    return lambda path: pq.write_table(pa.table(make()), path, compression="zstd", write_statistics=False)


CASES = {
    "sheets.xlsx": (with_unused_sheets, None),
    "strings.xlsx": (with_shared_strings, "the limit of"),
    "unused.json": (text(lambda: '{"text": "asthma", "unused": [' + '{"a":1},' * (7 * MIB) + "{}]}"), None),
    "used.json": (text(lambda: '{"text": [' + '"a",' * (14 * MIB) + '"a"]}'), "the limit of 1000000 values"),
    "cell.parquet": (parquet(lambda: {"text": ["a" * (400 * MIB)]}), "longer than the limit"),
    "among.parquet": (parquet(lambda: {"text": ["b"] * 99 + ["a" * (400 * MIB)]}), "expands to more than"),
    "unused.parquet": (parquet(lambda: {"text": ["asthma"], "image": [b"a" * (400 * MIB)]}), None),
    "commas.csv": (text(lambda: "id,text\n1,a" + "," * (63 * MIB)), "line 2: the row has more than the limit"),
    "header.csv": (text(lambda: "id,text" + "," * (63 * MIB)), "line 1: the row has more than the limit"),
    "rows.csv.gz": (
        lambda path: path.write_bytes(gzip.compress(b"id,text\n") + gzip.compress(b"1,a\n" * MIB) * 250),
        "expands to",
    ),
    "quotes.tsv": (text(lambda: "id\ttext\tyear\n" + "".join(f'{n}\t"open\n' for n in range(40_000))), None),
    "cell.csv": (
        text(lambda: 'id,text\n1,"' + ("a" * 1023 + "\n") * (65 << 10) + '"\n'),
        "line 2: one record is longer",
    ),
    "tags.nxml": (text(lambda: "<article>" + "<b/>" * (15 * MIB) + "</article>"), "the limit of 2000000 elements"),
    "member.tar.gz": (with_long_member, "long.txt: one record is longer"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))


@pytest.mark.parametrize("name", CASES)
def test_a_demanding_file_spares_the_others(tmp_path, name):
    (write, cause), corpus = CASES[name], tmp_path / "corpus"
    corpus.mkdir()
    write(corpus / name)
    (corpus / "z.txt").write_text("asthma")
    settings = {"output": tmp_path / "out", "corpus": corpus, "model.method": "dictionary"}
    with (tmp_path / "log").open("w") as log:
        command = product.command("run", product.MAIN_PIPELINE, settings, "--threads", "2")
        process = subprocess.Popen(command, stderr=log, preexec_fn=cap)
        while process.poll() is None:
            if product.peak_of(process.pid) * 1024 > MOST_BYTES:
                process.kill()
            time.sleep(0.01)
    said = (tmp_path / "log").read_text()
    assert process.returncode == (1 if cause else 0), said
    assert not cause or any(name in line and cause in line for line in said.splitlines()), said
    sources = set(pl.read_parquet(tmp_path / "out/documents/*.parquet")["source"])
    assert sources == {"corpus/z.txt"} | (set() if cause else {f"corpus/{name}"})
