import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skfold.align._mem import find_matches, letter_masks
from skfold.protein import encode
from skfold.similarity import AlignmentKernel
from tests.helpers import random_sequence, sequences, slow_smith_waterman

SCORES = st.sampled_from([(5, 1, 4, 1), (2, 3, 5, 2), (1, 0.5, 1, 0.25)])


def slow_matches(q, t, shortest):
    def same(i, j):
        return 0 <= i < len(q) and 0 <= j < len(t) and q[i] == t[j] != "X"

    found = []
    for i in range(len(q)):
        for j in range(len(t)):
            length = 0
            while same(i + length, j + length):
                length += 1
            if length >= shortest and not same(i - 1, j - 1):
                found.append((i, j, length))
    return found


def slow_chain(q, t, shortest, scores, local):
    match, mismatch, gap_open, gap_extend = scores

    def cost(LQ, LT):
        g = abs(LT - LQ)
        return min(LT, LQ) * mismatch + (gap_open + (g - 1) * gap_extend if g else 0)

    mems = [(SQ, ST, SQ + L - 1, ST + L - 1, L) for SQ, ST, L in slow_matches(q, t, shortest)]
    A, best = [], 0 if local else -cost(len(q), len(t))
    for SQ, ST, EQ, ET, L in mems:
        options = [L * match - (0 if local else cost(SQ, ST))]
        for before, (SQi, STi, EQi, ETi, _) in zip(A, mems, strict=False):
            if SQi < SQ and STi < ST and EQi < EQ and ETi < ET:
                o = max(0, EQi - SQ + 1, ETi - ST + 1)
                options.append(before + (L - o) * match - cost(SQ + o - EQi - 1, ST + o - ETi - 1))
        A.append(max(options))
        best = max(best, A[-1] - (0 if local else cost(len(q) - EQ - 1, len(t) - ET - 1)))
    return best


def chain(q, t, shortest, scores, local):
    options = {
        "min_match": shortest,
        "mem_scores": scores,
        "mem_mode": "local" if local else "global",
    }
    return AlignmentKernel(method="mem", normalize=None, **options).fit([t]).transform([q]).item()


@given(sequences("ACX"), sequences("ACX", 12), st.integers(1, 30), st.integers(1, 5))
def test_extraction(q, unit, repeats, shortest):
    t, found = unit * repeats, np.empty((4, 20_000), np.float32)  # Spans several words.
    count = find_matches(encode(q), encode(t), letter_masks(encode(t)), shortest, found)
    assert list(map(tuple, found[:3, :count].T)) == slow_matches(q, t, shortest)


@given(sequences("ACD", 30), sequences("ACD", 30), st.integers(1, 4), SCORES, st.booleans())
def test_chaining_is_literal_and_symmetric(q, t, shortest, scores, local):
    expected = slow_chain(q, t, shortest, scores, local)
    assert chain(q, t, shortest, scores, local) == chain(t, q, shortest, scores, local) == expected


@given(sequences("ACDE", 20), sequences("ACDE", 20), SCORES)
def test_chain_never_beats_smith_waterman(q, t, scores):
    cells = np.where(encode(q)[:, None] == encode(t), scores[0], -scores[1])
    assert chain(q, t, 1, scores, True) <= slow_smith_waterman(cells, *scores[2:])


def test_worked_case():
    # Two matches of 3; between them one mismatch and a gap of 2; one residue left over.
    assert chain("WWWACCC", "WWWDEFCCCK", 3, (5, 1, 4, 1), True) == 30 - 1 - 5
    assert chain("WWWACCC", "WWWDEFCCCK", 3, (5, 1, 4, 1), False) == 30 - 1 - 5 - 4
    assert chain("AAAA", "CCCCCC", 3, (5, 1, 4, 1), False) == -4 - 5


def test_too_many_matches_are_refused():
    with pytest.raises(ValueError, match="min_match"):
        chain(random_sequence(6000), random_sequence(6000, 1), 1, (5, 1, 4, 1), True)
