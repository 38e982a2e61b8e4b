import numpy as np
import pytest

from evostats.simulators.systems.prisoners_dilemma.strategies import Game, round_robin

PAYOFF = {"11": 3, "10": 0, "01": 5, "00": 1}


def play_out(a, b, games, history, sight):
    """Play every game in turn, with memories as text."""
    memory = history * (1 + sight)
    players = ["".join(map(str, genome)) for genome in (a, b)]
    recalled = [player[2**memory :] for player in players]
    points = cooperations = 0
    for _ in range(games):
        x, y = (
            p[int("0" + r[len(r) - memory :], 2)] for p, r in zip(players, recalled, strict=True)
        )
        recalled = [recalled[0] + x + y * sight, recalled[1] + y + x * sight]
        points, cooperations = points + PAYOFF[x + y], cooperations + int(x)
    return points / games, cooperations / games


@pytest.mark.parametrize("sight", [True, False])
@pytest.mark.parametrize("history", [0, 1, 3])
@pytest.mark.parametrize("games", [1, 2, 7, 64, 151])
def test_random_tables_score_as_when_played_out(games, history, sight):
    genomes = np.random.default_rng(games).integers(2, size=(7, Game(games, history, sight).genes))
    table = round_robin(genomes, games=games, history=history, sight=sight)
    expected = [[play_out(a, b, games, history, sight) for b in genomes] for a in genomes]
    np.testing.assert_array_equal(np.dstack([table.score, table.cooperation]), expected)


@pytest.mark.parametrize(
    ("a", "b", "points"),
    [
        ("tit_for_tat", "tit_for_tat", (600, 600)),
        ("tit_for_tat", "always_defect", (199, 204)),
        ("always_cooperate", "always_defect", (0, 1000)),
        ("tit_for_tat", "suspicious_tit_for_tat", (500, 500)),
        ("tit_for_tat", "alternator", (498, 503)),
        ("tit_for_two_tats", "always_defect", (198, 208)),
        ("tit_for_two_tats", "alternator", (300, 800)),
        ("win_stay_lose_shift", "always_defect", (100, 600)),
        ("grudger", "alternator", (597, 107)),
        ("two_tits_for_tat", "alternator", (597, 107)),
        ("hard_tit_for_tat", "suspicious_tit_for_tat", (203, 203)),
    ],
)
def test_known_pairings(a, b, points):
    score = round_robin([a, b], games=200).score.values
    assert (score[0, 1], score[1, 0]) == (points[0] / 200, points[1] / 200)


@pytest.mark.parametrize(
    ("strategies", "settings", "message"),
    [
        ("tit_for_tat", {}, "must be a list"),
        ([], {}, "must be a list"),
        (["tit_for_tit"], {}, "not known"),
        (["tit_for_two_tats"], {"history": 1}, "history=2"),
        (["tit_for_tat"], {"sight": False}, "sight=True"),
        ([[1, 0]], {}, "70 zeros and ones"),
        ([[2] * 70], {}, "70 zeros and ones"),
        (["grudger"], {"history": 20}, "history"),
    ],
)
def test_bad_strategies(strategies, settings, message):
    with pytest.raises(ValueError, match=message):
        round_robin(strategies, **settings)
