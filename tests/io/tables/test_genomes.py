import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evostats.io import from_dataframe

BITS = np.random.default_rng(0).integers(0, 2, (3, 200))
BITS[0, :5] = 0


def table(cells, name="genome"):
    return f"gen,{name},fitness\n" + "".join(f"0,{cell},{i}.5\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize("length", [8, 200])
@pytest.mark.parametrize("name", ["Chromosome", "individual"])
@pytest.mark.parametrize(
    "spell",
    [
        lambda bits: "".join(map(str, bits)),
        lambda bits: " ".join(map(str, bits)),
        lambda bits: ";".join(map(str, bits)),
        lambda bits: f'"{bits.tolist()}"',
        lambda bits: f"{bits.tolist()}",
        lambda bits: f'"{bits}"',
        lambda bits: f'"{bits!r}"',
        lambda bits: f'"{list(bits)}"',
        lambda bits: f'"{bits.astype(bool).tolist()}"',
    ],
)
def test_bits(read_text, spell, name, length):
    genome = read_text(table(map(spell, BITS[:, :length]), name)).genome
    assert_array_equal(genome[0, 0], BITS[:, :length])
    assert (genome.dtype, genome.kind) == (np.uint8, "binary")


def test_gene_columns_go_by_their_numbers(read_text):
    log = read_text("gen,x10,x2,X_1,fitness\n0,3.5,2,1,9\n")
    assert log.genome.values.tolist() == [[[1, 2, 3.5]]]


def test_arrays_in_cells(tmp_path):
    cells = [np.array([0.5, 1]), [2, 3]]
    log = from_dataframe(pd.DataFrame({"gen": 0, "genome": cells, "fitness": [1, 2]}))
    assert log.genome.values.tolist() == [[[[0.5, 1], [2, 3]]]]


def test_a_gene_that_a_problem_lacks(read_text):
    log = read_text("problem,run,genome,fitness\nf,1,011,1\ng,1,10,2\n")
    assert_array_equal(log.genome[:, 0], [[0, 1, 1], [1, 0, np.nan]])


def test_bits_that_became_floats(follow):
    frame = pd.DataFrame({"gen": 0, "genome": [1.101e20, 1.011e20], "fitness": [1, 2]})
    assert "genome" not in follow(frame, "leading zeros")["the genes are not needed"]


def test_words_and_programs(read_text):
    assert read_text(table(["ACG", "TTA"])).genome.values.tolist() == [[[[*"ACG"], [*"TTA"]]]]
    log = read_text(table(['"add(x, 1)"', "x"]))
    assert log.genome_column.values.tolist() == [[["add(x, 1)", "x"]]]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1101", "11"], "leading zeros"),
        (["1.10101E+29", "1.01E+28"], "leading zeros"),
        (["[1 2 ... 9]", "[1 2 ... 8]"], "shortened"),
        (['"[1, 2]"', '"[1, 2"'], "cut off"),
        (["[1 2 3 4 5 6]", "[1 2 3 4 5 x]"], "line 3.*is not a list of numbers"),
        (["0110"] * 10 + ["01O0"], "line 12.*is not a bit string"),
    ],
)
def test_damaged_genomes_are_refused(read_text, cells, message):
    with pytest.raises(ValueError, match=message):
        read_text(table(cells))
