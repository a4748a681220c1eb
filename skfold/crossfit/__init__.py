"""Training data, split by group so that no score comes from a memorised pair."""

from skfold.crossfit._training import (
    Training,
    check_input,
    fit_with_groups,
    freeze_if_fitted,
    learns_from_labels,
)
