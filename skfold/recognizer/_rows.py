"""A named domain as rows of a table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from skfold.recognizer._classifier import DomainClassifier
from skfold.recognizer._search import LISTS, Call

Row = dict[str, Any]

_ENDS = ("query_start", "query_end", "template_start", "template_end")


def blank_row(classifier: DomainClassifier) -> Row:
    """Return the row of a protein with no domain, which sets the order of the columns."""
    names = ["query", "start", "end", "rank", "fold", "superfamily", "confidence", "call"]
    if classifier.ranker_ is not None:
        names += ["template", *_ENDS, *(f"{name}_score" for name in LISTS)]
    names += ["ranges", "fold_name", "superfamily_name", "superfamily_confidence", "description"]
    return dict.fromkeys(names) | {"rank": 1, "call": "none"}


def describe(
    call: Call, classifier: DomainClassifier, names: Mapping[str, str], threshold: float
) -> Iterator[Row]:
    """Yield a row for each rank, but for the columns that describe the protein."""
    ranges, verdict = call.piece.domain.ranges, call.verdict
    for rank, (fold, group) in enumerate(zip(verdict.folds, verdict.groups, strict=True)):
        label, name = classifier.classes_[fold].item(), classifier.groups_[group].item() or None
        chance = float(verdict.chances[fold])
        row = blank_row(classifier) | {
            "start": ranges[0][0],
            "end": ranges[-1][1],
            "rank": rank + 1,
            "fold": label,
            "superfamily": name,
            "confidence": round(chance, 3),
            "call": "confident" if round(chance, 3) >= threshold else "uncertain",
            "ranges": ",".join(f"{start}-{end}" for start, end in ranges),
            "fold_name": names.get(str(label)),
            "superfamily_name": names.get(name or ""),
        }
        if name and not np.isnan(given_fold := float(verdict.group_chances[rank])):
            row["superfamily_confidence"] = round(chance * given_fold, 3)
        if call.templates:
            template, scores = call.templates[rank]
            row["template"] = classifier.template_ids_[template].item() or None
            row |= {
                f"{key}_score": round(float(v), 3) for key, v in zip(LISTS, scores, strict=True)
            }
            if len(pairs := _pairs(call, classifier, template)):
                row |= dict(zip(_ENDS, (pairs[[0, -1]].T.ravel() + 1).tolist(), strict=True))
        yield row


def _pairs(call: Call, classifier: DomainClassifier, template: int) -> np.ndarray:
    domain = call.piece.domain
    if domain.hit and domain.hit.template == template:
        return domain.hit.pairs
    pairs = classifier.align(call.piece.protein, template)
    return np.column_stack([domain.positions[pairs[:, 0]], pairs[:, 1]])
