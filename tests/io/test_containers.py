"""Archives, compression, binary files, and the limits on all of them."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import xarray as xr

import evostats
from evostats.io import archives, read, save
from evostats.io.tables import limits

RUNS = "run,fitness\n1,2.5\n2,{}\n"
ECJ = "0 1.0 2.0 2.0\n1 2.0 {0}.0 {0}.0\n"
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_compressed_files(write, ending):
    array, pack = io.BytesIO(), COMPRESSORS[ending]
    np.save(array, [2.5, 3.5])
    write({f"d/run{k}.csv.{ending}": pack(f"gen,best\n0,{k}\n".encode()) for k in (1, 2)})
    write({f"a.npy.{ending}": pack(array.getvalue())})
    write({f"job.0.stat.{ending}": pack(ECJ.format(7).encode())})
    assert read("d").fitness.values.tolist() == [[1], [2]]
    assert read(f"a.npy.{ending}", dims=["run"]).fitness.values.tolist() == [2.5, 3.5]
    assert read(f"job.0.stat.{ending}").fitness.values.tolist() == [[2, 7]]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_is_a_folder(write, follow, scratch, kind):
    write({"out/DE.csv": RUNS.format(1), "out/PSO.csv": RUNS.format(3), "out/plot.png": ""})
    name = Path(shutil.make_archive("packed", kind, ".", "out")).name
    logs = follow(name, f"Only their paths tell {name}/out/DE.csv from")
    xr.testing.assert_identical(*logs.values(), read("out/{algorithm}.csv", sense="min"))
    assert read(f"{name}/out/PSO.csv").fitness.values.tolist() == [2.5, 3]
    assert not list(scratch.iterdir())


def test_tools_and_saved_logs_in_archives(write):
    for name, best in (("GA", 5), ("ES", 6)):
        write({f"{name}/job.{k}.stat": ECJ.format(best + k) for k in (0, 1)})
        shutil.make_archive(f"zips/{name}", "zip", name)
    xr.testing.assert_identical(read("zips/GA.zip"), read("GA"))
    log = read("zips/{algorithm}.zip")
    assert log.fitness.sel(algorithm="ES", generation=1).values.tolist() == [6, 7]
    Path("saved").mkdir()
    save(log, "saved/log.nc")
    shutil.make_archive("outer/saved", "gztar", "saved")
    assert read("outer", chunks="auto").fitness.equals(log.fitness)


def test_errors_name_the_packed_file(write):
    write({"a.csv.xz": lzma.compress(b"run,fitness\n1,2,3\n4,5\n6,7\n"), "b.zip": "no archive"})
    write({"c.csv.gz": gzip.compress(b""), "d.csv.gz": gzip.compress(b"run,fitness\n1,2\n")[:-9]})
    for name, message in (
        ("a.csv.xz", r"^a\.csv\.xz, line 2 has 3 cell"),
        ("b.zip", "^Cannot unpack b.zip"),
        ("c.csv.gz", r"^c\.csv\.gz has no rows"),
        ("d.csv.gz", r"^Cannot unpack d\.csv\.gz"),
    ):
        with pytest.raises(ValueError, match=message):
            read(name)


def test_nothing_is_unpacked_outside_the_temporary_folder(write, scratch):
    with tarfile.open("a.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../../beside.csv"), io.BytesIO())
    with pytest.raises(ValueError, match=r"Cannot unpack a\.tar"):
        read("a.tar")
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.tar.xz", "a.npz", "a.mat", "a.xlsx"])
def test_expansion_is_limited(write, monkeypatch, name):
    text = "run,fitness\n" + "1,2\n" * 2000
    write({"d/a.csv": text, "a.csv.gz": gzip.compress(text.encode())})
    for kind in ("zip", "xztar"):
        shutil.make_archive("a", kind, "d")
    np.savez_compressed("a.npz", best=np.zeros(2000))
    scipy.io.savemat("a.mat", {"best": np.zeros(2000)}, do_compression=True)
    shutil.copy("a.zip", "a.xlsx")
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 1000)
    monkeypatch.setattr(limits, "EXPANSION_FACTOR", 2)
    with pytest.raises(ValueError, match=f"^{name} expands to more than"):
        read(name)


def test_members_and_layers_are_limited(write, monkeypatch):
    content = RUNS.format(1).encode()
    for _ in range(4):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr("a.zip" if content.startswith(b"PK") else "a.csv", content)
        content = packed.getvalue()
    write({"a.zip": content})
    with pytest.raises(ValueError, match="is packed more than 3 times"):
        read("a.zip")
    monkeypatch.setattr(archives, "MOST_MEMBERS", 0)
    with pytest.raises(ValueError, match="holds more than 0 files"):
        read("a.zip")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "x," * limits.MOST_COLUMNS + "x\n1", "100,001 columns, and the limit is 100,000"),
        ("a.json", "[" * 40 + "1" + "]" * 40, "nested more than 32 levels"),
        ("a.json", "[" * 10**5, "nested more than 32 levels"),
        ("a.json", '{"k":0,"a":' * 40 + "1" + "}" * 40, "nested more than 32 levels"),
        ("a.jsonl", '{"a":' * 40 + "1" + "}" * 40, "nested more than 32 levels"),
        ("a.json", '{"run": 1,\n"fitness" 2}', "line 2 is not valid JSON"),
        ("a.json", "[]", "has no rows"),
        ("a.h5", b"\x89HDF\r\n\x1a\n\0", "is an HDF5 file. Open it with h5py"),
        ("a.mat", b"MATLAB 7.3 MAT-file", "version 7.3"),
        ("a.db", b"SQLite format 3\0", "is an SQLite database"),
        ("a.rds", b"\x1f\x8b\x08", "R's own format"),
        ("a.dat", b"\x80\x04\x95\0", "is a pickle"),
        ("a.png", b"\x89PNG\r\n", "is a picture"),
        ("a.bin", b"\x01\0\xfe\x02", "a binary file of a kind that evostats does not know"),
        ("a.npy", b"\x93NUMPY\x01", "is damaged, or is no file of NumPy's"),
        ("a.mat", b"no more than words" * 9, "is damaged, or is no MAT-file"),
        ("a.xlsx", b"no more than words", "is damaged, or is no workbook"),
        ("a.parquet", b"no more than words", "Cannot read a.parquet"),
        ("a.csv", "run,fitness\n1,2\0\n", "a binary file of a kind"),
        ("a.csv", "run,fitness\nrun,fitness\n" * 60, "has no rows"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_files_that_cannot_be_read_are_named(write, name, content, message):
    write({name: content})
    with pytest.raises(ValueError, match=message):
        read(name)


def test_an_empty_workbook(write):
    pd.DataFrame(columns=["run", "fitness"]).to_excel("a.xlsx", index=False)
    with pytest.raises(ValueError, match="has no rows of data"):
        read("a.xlsx")


def test_objects_in_an_array_are_not_loaded(write):
    np.save("a.npy", np.array([[1], [2, 3]], object))
    with pytest.raises(ValueError, match="holds Python objects as a pickle"):
        read("a.npy")


@pytest.mark.parametrize("kind", ["parquet", "xlsx"])
def test_a_file_under_another_ending(follow, kind):
    frame = pd.DataFrame({"run": [1, 2], "fitness": [2.5, 3.5]})
    (frame.to_parquet if kind == "parquet" else frame.to_excel)(f"a.{kind}", index=False)
    Path(f"a.{kind}").rename("a.csv")
    (log,) = follow("a.csv", "Give it its usual ending").values()
    assert log.fitness.values.tolist() == [2.5, 3.5]


def test_work_grows_linearly_with_the_columns(write):
    import cProfile
    import pstats

    def calls(count):
        header = ",".join(f"extra{k}" for k in range(count))
        write(
            {
                "a.csv": f"run,fitness,{header}\n"
                + "".join(f"{r}{',1.5' * (count + 1)}\n" for r in (1, 2))
            }
        )
        with cProfile.Profile() as profile:
            assert len(evostats.read("a.csv", sense="min").data_vars) == count + 1
        return pstats.Stats(profile).total_calls

    calls(5)  # the first call also imports
    assert calls(400) < 4.2 * calls(100)
