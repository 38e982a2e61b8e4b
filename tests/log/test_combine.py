import numpy as np

import evostats


def test_logs_join_after_the_genome_of_one_is_dropped():
    fitness = np.ones((2, 3, 4))
    with_genome = evostats.from_arrays(fitness, np.ones((2, 3, 4, 5), int), sense="min")
    parts = {"A": with_genome.drop_vars("genome"), "B": evostats.from_arrays(fitness, sense="min")}
    assert evostats.combine(parts).fitness.shape == (2, 2, 3, 4)
