"""Naming the files that hold no text, with the way in for each."""

import json
from pathlib import Path
from typing import NoReturn

from evostats.io.tables.questions import answer, ask

_AS_TABLE = "and pass its table to evostats.from_dataframe"
_UNTRUSTED = f"and loading one can run any code. If you trust it, load it yourself, {_AS_TABLE}"
_LATEX = "LaTeX. Read the table that it was made from, or save its cells as CSV"
_BY_ENDING = {
    ".pkl .pickle .joblib .p .dill": f"a pickle, {_UNTRUSTED}",
    ".pt .pth .ckpt": f"a PyTorch checkpoint, which is a pickle, {_UNTRUSTED}",
    ".rds .rdata .rda": "R's own format. Save its table with write.csv",
    ".docx .pptx .odt": "a document. Copy its table into a workbook",
    ".tex": _LATEX,
    ".jld .jld2": "Julia's own format. Save its table with CSV.write",
}
_BY_BEGINNING = {
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): f"a pickle, {_UNTRUSTED}",
    (b"\x89HDF",): "an HDF5 file. Open it with h5py, and pass its arrays to evostats.from_arrays",
    (b"MATLAB 7.3",): "a MAT-file of version 7.3. Save it in MATLAB with save(..., '-v7')",
    (b"SQLite format",): f"an SQLite database. Query it with pandas.read_sql, {_AS_TABLE}",
    (b"ARROW1", b"FEA1"): f"a Feather file. Load it with pandas.read_feather, {_AS_TABLE}",
    (b"7z\xbc\xaf", b"Rar!\x1a"): "a 7z or RAR archive. Unpack it first",
    (b"\\begin{tab", b"\\documentclass"): _LATEX,
    (b"%PDF",): "a PDF. Copy its table into a workbook",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): "a picture. Read the numbers that it was drawn from",
    (b"\x1f\x8b",): "compressed with gzip. Give it the ending .gz",
    (b"\xfd7zXZ",): "compressed with xz. Give it the ending .xz",
}
# Files that can be read, under an ending that does not say so.
_MISNAMED = {
    b"PAR1": ("a Parquet file", ["parquet"]),
    b"\x93NUMPY": ("a NumPy array", ["npy"]),
    b"MATLAB 5": ("a MAT-file", ["mat"]),
    b"PK\x03\x04": ("a zip archive, as workbooks and .npz files are too", ["xlsx", "npz"]),
    b"\xd0\xcf\x11\xe0": ("an old Office file", ["xlsx"]),
}


def _beginning(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def encoding_of(path: Path, stated: str) -> str:
    """Return UTF-16 for a file that begins with its byte-order mark, else the stated encoding."""
    return "utf-16" if json.detect_encoding(_beginning(path)) == "utf-16" else stated


def refuse_unreadable(path: Path, *, as_text: bool) -> None:
    """Name a file of a known kind that cannot be read, or not as text."""
    beginning, ending = _beginning(path), path.suffix.lower()
    kinds = [kind for endings, kind in _BY_ENDING.items() if ending in endings.split()]
    kinds += [kind for marks, kind in _BY_BEGINNING.items() if beginning.startswith(marks)]
    if kinds:
        raise ValueError(f"{path} is {kinds[0]}.")
    for mark, (kind, formats) in _MISNAMED.items() if as_text else ():
        if beginning.startswith(mark):
            ask(
                f"{path} is {kind}. Give it its usual ending.",
                *(answer(f"it is {name}", format=name) for name in formats),
            )


def refuse_undecodable(path: Path, encoding: str) -> NoReturn:
    """Say why a file could not be read as text."""
    if b"\0" in _beginning(path) and encoding != "utf-16":
        raise ValueError(
            f"{path} is a binary file of a kind that evostats does not know. Load it with the "
            f"program that wrote it, {_AS_TABLE}."
        )
    ask(
        f"{path} is not {encoding} text. Save it as UTF-8, or name its code page with encoding=.",
        answer("it was saved on Windows as cp1252", encoding="cp1252"),
    )
