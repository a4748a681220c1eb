"""Make the unrelated domains that a library of few labels is calibrated against.

ESM-2 writes them: each starts from a domain of another SCOPe fold, and each residue is
then drawn anew from a mix of the model's prediction and the letter that was there.
"""

import numpy as np

from skfold.annotate import FAST_MODEL, ESMAnnotator
from skfold.datasets import fetch_scope
from skfold.protein import AMINO_ACIDS, encode
from skfold.recognizer._holdout import BACKGROUND

if __name__ == "__main__":
    scope, rng = fetch_scope(), np.random.default_rng(0)
    rows = rng.permutation([i for i, p in enumerate(scope.data) if 50 <= len(p) <= 250])
    seeds = scope.data[rows[np.sort(np.unique(scope.target[rows], return_index=True)[1])][:100]]
    proteins = ESMAnnotator(FAST_MODEL, None, profile=True, cache=False).fit_transform(seeds)
    records, n_same = [], 0
    for number, protein in enumerate(proteins):
        letters = encode(protein.sequence)
        odds = protein.profile**2 * np.where(letters[:, None] == np.arange(20), 8, 1)
        codes = (odds / rng.exponential(size=odds.shape)).argmax(axis=1)
        records.append(f">{number}\n{''.join(AMINO_ACIDS[code] for code in codes)}\n")
        n_same += np.sum(codes == letters)
    BACKGROUND.write_text("".join(records))
    print(f"{n_same / sum(map(len, seeds)):.0%} of their residues are as they started.")
