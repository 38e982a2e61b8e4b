import itertools

import numpy as np
import pandas as pd


def crossed(**levels):
    frame = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    return frame.assign(error=np.random.default_rng(0).random(len(frame)))
