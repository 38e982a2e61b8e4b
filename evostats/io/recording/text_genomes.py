"""Genomes given as one string for each individual: a row of symbols, or a program's text."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SYNTAX = re.compile(r"\(.*\)|\[.*\]|\s[-+*/^=]\s|\n")


def gene_splitter(runs: Sequence[NDArray[np.str_]]) -> Callable[[NDArray[np.str_]], NDArray[Any]]:
    """Choose how the strings of all runs become genes.

    The choice waits for whole runs, since one generation of trees may well be of equal length.
    """
    if not any(np.strings.strip(texts, "01").any() for texts in runs):
        return _bits
    return _whole if any(map(_are_programs, runs)) else _characters


def _are_programs(texts: NDArray[np.str_]) -> bool:
    present = texts[texts != ""]
    if not present.size:
        return False
    return bool(np.ptp(np.strings.str_len(present))) or all(map(_SYNTAX.search, present))


def _whole(texts: NDArray[np.str_]) -> NDArray[np.str_]:
    return texts[:, None]


def _characters(texts: NDArray[np.str_]) -> NDArray[np.str_]:
    width = max(np.strings.str_len(texts).max(), 1)
    return texts.astype(f"U{width}").view("U1").reshape(len(texts), width)


def _bits(texts: NDArray[np.str_]) -> NDArray[Any]:
    characters = _characters(texts)
    bits = (characters == "1").astype(np.uint8)
    absent = characters == ""
    return np.where(absent, np.nan, bits) if absent.any() else bits


def rejoined(genome: NDArray[Any]) -> NDArray[Any]:
    """Restore the strings that a store of version 1 holds as a gene for each character."""
    if genome.dtype != np.dtype("U1") or np.isin(genome, ["0", "1"]).all():
        return genome
    return np.ascontiguousarray(genome).view(f"U{genome.shape[1]}")[:, 0]
