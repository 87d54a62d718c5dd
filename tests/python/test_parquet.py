"""Parquet is read as DuckDB, Spark, Polars and pandas write it."""

import subprocess

import duckdb
import polars as pl
import product
import pytest

UUID = "123e4567-e89b-12d3-a456-426614174000"


def documents(tmp_path, **settings):
    product.run(tmp_path / "out", {"corpus": tmp_path / "corpus", "model.method": "dictionary", **settings})
    return pl.read_parquet(tmp_path / "out/documents/*.parquet")


def write(tmp_path, columns, compression="snappy"):
    (tmp_path / "corpus").mkdir()
    with duckdb.connect() as connection:
        table = connection.sql(f"SELECT {columns}")
        table.write_parquet(str(tmp_path / "corpus/part-0.parquet"), compression=compression)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("12345678::DECIMAL(10, 0)", "12345678"),
        ("12345678::DECIMAL(38, 2)", "12345678"),
        ("0.05::DECIMAL(4, 2)", "0.05"),
        ("0::DECIMAL(4, 0)", "0"),
        ("12345678::FLOAT", "12345678"),
        ("34567891::DOUBLE", "34567891"),
        ("18446744073709551615::UBIGINT", "18446744073709551615"),
        (f"'{UUID}'::UUID", UUID),
    ],
)
def test_an_id_of_any_type_is_as_it_is_shown(tmp_path, value, expected):
    write(tmp_path, f"{value} AS id, 'asthma' AS text, INTERVAL 3 DAY AS stay, MAP {{'a': 1}} AS more")
    assert documents(tmp_path)["doc_id"].to_list() == [expected]


@pytest.mark.parametrize("compression", ["gzip", "lz4", "brotli", "zstd"])
def test_a_folder_from_spark_with_lists_of_texts(tmp_path, compression):
    write(tmp_path, "['No gout.', NULL, 'Asthma.'] AS text", compression)
    for name in ("_SUCCESS", "._SUCCESS.crc", "_committed_1"):
        (tmp_path / "corpus" / name).touch()
    assert documents(tmp_path)["text"].to_list() == ["No gout. Asthma."]


@pytest.mark.parametrize(
    ("value", "said"), [("INTERVAL 3 DAY", "`id` has the type INTERVAL"), ("34567891::FLOAT", "too large to be exact")]
)
def test_an_id_that_cannot_be_trusted_is_named(tmp_path, value, said):
    write(tmp_path, f"{value} AS id, 'asthma' AS text")
    settings = {"output": tmp_path / "out", "corpus": tmp_path / "corpus", "model.method": "dictionary"}
    command = product.command("run", product.MAIN_PIPELINE, settings)
    assert said in subprocess.run(command, capture_output=True, text=True).stderr
