import numpy as np

from skfold.datasets import make_folds

DATA = make_folds(6, 4, 4, length=80, divergence=0.2, random_state=0)
TRAIN = np.arange(96) % 4 > 0
NAMES = {"f0": "The first fold", "f0.s0": "Its first group"}
