import math
import re

import numpy as np
import pytest

from evostats import parameters


@pytest.mark.parametrize(
    ("check", "arguments", "message"),
    [
        (parameters.require_count, [0], "n=0 must be a whole number of at least 1."),
        (parameters.require_count, [True], "n=True must be a whole number of at least 1."),
        (parameters.require_count, [6, 2, 5], "n=6 must be a whole number from 2 to 5."),
        (parameters.require_number, [math.inf], "n=inf must be a finite number."),
        (parameters.require_number, [-1, 0], "n=-1 must be a finite number of at least 0."),
        (parameters.require_positive, [0], "n=0 must be a finite number above 0."),
        (parameters.require_probability, [5], "n=5 must be a probability from 0 to 1"),
        (parameters.as_numbers, [[[1], [2, 3]]], "n must be a rectangular array of numbers"),
        (parameters.as_numbers, [[[1, np.nan]]], "n has a missing or infinite value at [0, 1]"),
    ],
)
def test_a_bad_value_is_refused_with_its_range(check, arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        check("n", *arguments)
