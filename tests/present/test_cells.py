"""A printed cell says what the runs say, whatever the rounding."""

import pickle
import re

import numpy as np
import pytest
from scipy import stats

import evostats
from evostats.results.records import tagged
from tests.logs import results, study, suite
from tests.present.test_tables import Cells

NUMBER = r"-?\d[\d,]*\.?\d*(?:[eE][+-]\d+)?"


def grid(result, **options):
    lines = result.evo.table("markdown", **options).split("\n\n")[0].split("\n")
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in [lines[0], *lines[2:]]]


def numbers(text):
    return [float(x.replace(",", "")) for x in re.findall(NUMBER, text)]


def named(values, **coords):
    log = suite(values)
    return log.assign_coords(algorithm=[*"ABCDEF"][: len(values)], **coords)


@pytest.fixture(scope="module")
def spanning():
    """Errors over many orders of magnitude, on three functions in two dimensions."""
    rng = np.random.default_rng(1)
    exponents = rng.normal(0, 0.3, (3, 6, 12)) + rng.normal(0, 1, (3, 6, 1))
    problems = [f"f{f}_D{d}" for f in range(3) for d in (5, 20)]
    return named(10 ** (exponents + np.arange(-7, 5, 2)[:, None]), problem=problems)


@pytest.mark.parametrize("tested", [True, False])
def test_cells_hold_numpys_mean_and_deviation(spanning, tested):
    source = spanning.evo.compare() if tested else spanning
    rows = grid(source, cells="mean_std", notation="E")[1:7]
    for row, runs in zip(rows, spanning.values.swapaxes(0, 1), strict=True):
        for cell, own in zip(row[1:], runs, strict=True):
            assert cell.replace("*", "").startswith(f"{own.mean():.2E} ± {own.std(ddof=1):.2E}")


def test_each_dimension_has_its_own_totals_and_mean_ranks(spanning):
    result = spanning.evo.compare()
    rows = grid(result, cells="mean_std", split="dimension")
    for start, own, title in ((1, slice(0, 6, 2), "5"), (7, slice(1, 6, 2), "20")):
        ranks = stats.rankdata(spanning.values[:, own].mean(axis=2), axis=0).mean(axis=1)
        marks = result.verdict.isel(problem=own).sel(algorithm="B").values.tolist()
        assert rows[start][0] == f"*dimension {title}*"
        assert rows[start + 4] == ["mean rank", *(f"{rank:.2f}" for rank in ranks)]
        assert numbers(rows[start + 5][2]) == [marks.count(mark) for mark in "+=-"]
    labelled = spanning.assign_coords(dimension=("problem", [5, 20] * 3)).evo.compare()
    assert grid(labelled, cells="mean_std", split="dimension") == rows
    with pytest.raises(ValueError, match="split='kind' does not divide"):
        result.evo.table("html", split="kind")


@pytest.mark.parametrize("seed", range(20))
def test_a_column_has_one_notation_and_each_number_is_rounded_right(seed):
    rng = np.random.default_rng(seed)
    values = rng.choice([-1, 1], 6) * 10 ** rng.normal(rng.uniform(-4, 6), rng.uniform(0, 3), 6)
    cells = [row[1] for row in grid(suite(values, dims=("problem",)))[1:]]
    assert len({"e" in cell for cell in cells}) == 1
    assert len({len(cell.partition(".")[2]) for cell in cells}) == 1
    np.testing.assert_allclose([numbers(cell)[0] for cell in cells], values, rtol=5e-3)


@pytest.mark.parametrize("seed", range(12))
def test_bold_never_parts_what_prints_alike_nor_contradicts_a_mark(seed):
    rng = np.random.default_rng(seed)
    gaps = rng.normal(size=(4, 12, 1)) * 10 ** rng.uniform(-5, 0, (1, 12, 1))
    values = 5 + gaps + rng.normal(size=(4, 12, 15)) * 10 ** rng.uniform(-6, -1, (1, 12, 1))
    values[:, :, 0] += 40 * (rng.random((4, 12)) < 0.3)  # outliers turn means against ranks
    result = named(values).evo.compare(family="problem")
    for cells in ("mean_std", "median_iqr"):
        for row in grid(result, cells=cells, digits=2)[1:13]:
            centres = [numbers(cell)[0] for cell in row[1:]]
            for cell, centre in zip(row[1:], centres, strict=True):
                alike = [x for x, own in zip(row[1:], centres, strict=True) if own == centre]
                assert len({"**" in x for x in alike}) == 1
                assert "**" not in cell or (centre == min(centres) and not cell.endswith("-"))
            assert "**" not in row[1] or not any(cell.endswith("+") for cell in row[2:])
            marked = [x for cell, x in zip(row[1:], centres, strict=True) if cell[-1] in "+-"]
            assert centres[0] not in marked


def test_a_mean_that_points_against_its_mark_is_not_bold_and_is_explained():
    result = results({"A": np.arange(20.0) + 50, "B": [*range(19), 5000]}).evo.compare()
    assert "**" not in result.evo.table("markdown", cells="mean_std")
    assert "can point against the means" in result.evo.table("html", cells="mean_std").note
    assert "**9.5** (10.0) +" in result.evo.table("markdown")


def test_a_listing_has_bold_on_all_that_print_like_the_best():
    rows = grid(results({"A": [1.00001] * 3, "B": [1.00002] * 3, "C": [7.5] * 3}))
    assert [row[2] for row in rows[1:]] == ["**1.000**", "**1.000**", "7.500"]


def test_infeasible_runs_are_counted_and_not_averaged():
    violation = np.zeros((3, 2, 10))
    violation[1, :, :2], violation[2, :, :7] = 0.5, 0.25
    fitness = np.arange(10.0) + np.array([20, 10, 0])[:, None, None] + np.zeros((2, 1))
    log = named(fitness).to_dataset().assign(violation=(("algorithm", "problem", "run"), violation))
    rows = grid(log.evo.compare(), cells="mean_std")
    assert [re.sub(r"\\| [(]?[+=-][)]?$", "", x) for x in rows[1][2:]] == [
        "[8/10]",
        "[3/10] v = 0.25",
    ]
    assert rows[3] == ["mean rank", "1.00", "2.00", "3.00"]
    assert numbers(grid(log.evo.compare())[1][2]) == [16.5, 8, 10]
    assert not re.search(r"\binf\b", log.evo.table("markdown") + log.evo.describe())
    assert "infeasible (3 of 10 feasible, median violation 0.25) for C" in log.evo.describe()
    assert "The runs that end feasible are 10 of 10" in log.evo.feasibility().evo.describe()


def test_ert_has_a_column_for_each_algorithm(three):
    rows = grid(three.evo.ert(2.5))
    assert rows[0][-3:] == [*"ABC"]
    curves = three.fitness.sel(algorithm="A", problem="f0").values.reshape(12, 4)
    assert numbers(rows[1][-3]) == pytest.approx(
        [10 * ((curves <= 2.5).argmax(axis=1) + 1).mean(), 12, 12], abs=0.06
    )
    assert rows[1][-2] == "never (0/12)"


def test_an_omnibus_statistic_stands_in_no_groups_row(three):
    result = three.evo.friedman()
    assert grid(result)[0] == ["algorithm", "mean rank"]
    statistic = stats.friedmanchisquare(*three.evo.kruskal().mean_rank.transpose("algorithm", ...))
    note = result.evo.table("html", note=False).note
    assert numbers(note)[0] == pytest.approx(statistic.statistic, abs=0.005)
    assert "unit" not in note
    assert grid(three.evo.kruskal())[0][:5] == ["problem", "A", "B", "C", "H"]


@pytest.mark.parametrize("seed", range(2))
def test_an_estimate_lies_inside_its_printed_interval(seed):
    log = study(["A", "B", "C"], problems=3, runs=15 + seed)
    calls = {
        "angle": log.evo.spearman_angle(),
        "A12": log.evo.mannwhitney(),
        "rate": log.evo.success(2),
        "estimate": log.evo.aggregate(statistic="improvement").drop_sel(algorithm="A"),
    }
    for name, result in calls.items():
        header, *rows = grid(result, digits=2)
        triples = [numbers(" ".join(row[header.index(name) :][:3])) for row in rows]
        assert all(low <= estimate <= high for estimate, low, high in triples)
    for words in re.findall(r"\(([^(]*° to [^)]*)\)", calls["angle"].evo.describe()):
        angle, _, low, high = numbers(words)
        assert low <= angle <= high
    for row in grid(log.evo.ert(3, interval=True))[1:]:
        assert all(x[1] <= x[0] <= x[2] for x in map(numbers, row[-3:]))


def test_a_column_of_p_values_stays_on_each_side_of_the_level(three):
    result = three.sel(problem="f0").evo.mannwhitney()
    for p, other in ((0.0500004, 0.3), (0.04999996, 1e-9)):
        result["pvalue"] = result.pvalue.copy(data=[[p, p, other]] * 3)
        header, first, second, _ = grid(result)
        assert (float(first[header.index("p")]) <= 0.05) == (p <= 0.05)
        assert float(second[header.index("p")]) == other


def test_labels_and_order_move_numbers_marks_and_the_control_together(three):
    result, ade = three.evo.compare(control="B"), evostats.Tex(r"$\mu$-ADE")
    options = {"labels": {"B": ade, "f0": "$1_", "problem": "Function"}, "order": ["C", "B"]}
    rows, plain = grid(result, **options), grid(result)
    assert rows[0] == ["Function", "C", r"$\mu$-ADE", "A"]
    assert [row[1:] for row in rows[1:]] == [row[:0:-1] for row in plain[1:]]
    latex = result.evo.table("latex", caption=evostats.Tex("$D=10$"), **options)
    for text in (r"against {$\mu$-ADE};", r"\caption{{$D=10$}}", r"\$1\_ &"):
        assert text in latex
    assert result.evo.table(**options).index[1] == ("$1_", ade.source)
    with pytest.raises(ValueError, match="one name"):
        result.evo.table(labels={"A": "B"})
    with pytest.raises(ValueError, match="order= names 'Z'"):
        result.evo.table(order=["Z"])


def test_the_order_of_pairs_keeps_their_verdicts(three):
    frame = three.sel(problem="f0").evo.mannwhitney().evo.table(order=["C"])
    assert frame["verdict"].to_dict() == {("C", "A"): "-", ("C", "B"): "=", ("A", "B"): "+"}


def test_an_ablations_variants_take_labels_by_their_levels(three):
    log = evostats.combine({True: three, False: three}, "restart").sel(algorithm=["A", "B"])
    result = log.evo.compare(by=["algorithm", "restart"], control=("A", True))
    text = result.evo.table("html", labels={("A", True): "full"}, order=[("B", False)])
    assert Cells(text).rows[0][1:3] == ["algorithm=B, restart=False", "full"]
    assert "+: better than full;" in text.note


def test_the_caption_is_short_and_the_users_and_the_method_is_in_the_note(three):
    result = three.evo.compare()
    text = result.evo.table("html")
    assert text.caption == "Median (interquartile range) of best-so-far fitness."
    assert "Holm" in text.note
    own = result.evo.table("html", caption="<b>Mine", note="<i>Ours")
    assert (own.caption, own.note) == ("<b>Mine", "<i>Ours")
    assert not Cells(own).tags & {"b", "i"}
    assert "Holm" not in own
    assert pickle.loads(pickle.dumps(own))._repr_html_() == own


def test_cells_without_a_format_give_a_frame_of_them(spanning):
    frame = spanning.evo.compare().evo.table(cells="mean", notation="fixed", split="dimension")
    mean = spanning.sel(algorithm="A", problem="f2_D20").mean().item()
    assert frame.loc[("dimension 20", "f2_D20"), "A"] == f"{mean:,.2f}"
    with pytest.raises(ValueError, match="needs each group's mean"):
        spanning.evo.kruskal().evo.table(cells="mean")


def test_labels_are_applied_once_and_stand_without_their_factor(three):
    result = three.rename(algorithm="size").evo.compare()
    rows = grid(result, labels={"A": "B", "B": "A"})
    assert rows[0] == ["problem", "B", "A", "size C"]
    assert rows[1:] == grid(result)[1:]
    with pytest.raises(ValueError, match="holds no values"):
        result.isel(problem=[]).evo.table("html")


def test_robustness_has_a_row_for_each_variation(three):
    result = three.sel(problem="f0").evo.robustness()
    header, stated, *others = grid(result)
    assert (header, len(others)) == (["variation", *"ABC"], result.sizes["variation"] - 1)
    assert re.fullmatch(r"\*\*1[.0]*\*\* \+", stated[1])
    assert not any("*" in cell for cell in grid(result.sel(algorithm=["B", "C"]))[1])


def test_mean_ranks_are_left_out_beside_those_of_a_test(three):
    result = three.evo.compare().assign_coords(beside_ranks=tagged("beside_ranks", True))
    assert "mean rank" not in result.evo.table("markdown").lower()
