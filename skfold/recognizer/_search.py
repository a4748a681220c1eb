"""Running a recogniser's parts: find, name with the small model, ask the large one if unsure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from skfold.annotate import ESMAnnotator
from skfold.protein import Protein
from skfold.recognizer._calibration import Calibrator, Verdict
from skfold.recognizer._classifier import DomainClassifier, Evidence
from skfold.recognizer._domain import Domain
from skfold.recognizer._hits import HitFinder
from skfold.recognizer._segments import Segmenter

Row = dict[str, Any]

# Below this a weak hit is no domain, and above that the large model seldom changes the call.
_HOPELESS, _SETTLED = 0.1, 0.9
# A hit that scores this much is a domain, however little is known of its fold.
_STRONG_HIT = 4.0
_LISTS = ("pooled", "alignment", "encoder")
_ENDS = ("query_start", "query_end", "template_start", "template_end")


class Piece(NamedTuple):
    """A domain, cut out of its chain."""

    chain: int
    domain: Domain
    protein: Protein  # as the first stage reads it


@dataclass
class Search:
    """The fitted parts, with an annotator for each stage that is to be used."""

    annotators: Sequence[ESMAnnotator]
    classifiers: Sequence[DomainClassifier]
    finder: HitFinder | Segmenter | None
    calibrators: dict[str, Sequence[Calibrator]] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)

    def whole(self, proteins: Sequence[Protein]) -> list[Piece]:
        """Take each protein as one domain."""
        annotated = self.annotators[0].transform(proteins)
        return [Piece(i, Domain(np.arange(len(p))), p) for i, p in enumerate(annotated)]

    def cut(self, proteins: Sequence[Protein]) -> list[Piece]:
        """Find the domains of whole chains."""
        assert self.finder
        chains, pieces = self.annotators[0].transform(proteins), []
        for i, (chain, domains) in enumerate(zip(chains, self.finder.find(chains), strict=True)):
            for domain in domains:
                part, letters = chain, "".join(chain.sequence[a - 1 : b] for a, b in domain.ranges)
                if domain.hit:
                    part = Protein(letters, embedding=chain.embedding[domain.positions])
                elif len(domains) > 1:
                    # Segments are calibrated as domains on their own, so they are embedded so.
                    (part,) = self.annotators[0].transform([letters])
                pieces.append(Piece(i, domain, part))
        return pieces

    def first_evidence(self, pieces: Sequence[Piece]) -> Evidence:
        """Return what the first stage says, and the hits that found the pieces."""
        classifier = self.classifiers[0]
        evidence = classifier.evidence([piece.protein for piece in pieces])
        if hits := [piece.domain.hit for piece in pieces if piece.domain.hit]:
            scores, templates, _, coverages, kinships = zip(*hits, strict=True)
            evidence.traits.update(hit_score=np.log(scores), hit_coverage=np.array(coverages))
            groups = classifier.ranker_.template_groups_[list(templates)]
            is_hit = groups[:, None] == np.arange(len(classifier.groups_))
            for name, values in (("hit", np.log1p(scores)), ("kinship", kinships)):
                evidence.views[name] = is_hit * np.array(values, np.float32)[:, None]
        return evidence

    def second_evidence(
        self, pieces: Sequence[Piece], first: Evidence, rows: np.ndarray
    ) -> Evidence:
        """Add, for some of the pieces, what the large model says of them on their own."""
        proteins = self.annotators[1].transform([pieces[row].protein.sequence for row in rows])
        views, traits = (
            {name: values[rows] for name, values in old.items()}
            | {f"large_{name}": values for name, values in new.items() if name != "length"}
            for old, new in zip(first[:2], self.classifiers[1].evidence(proteins)[:2], strict=True)
        )
        return Evidence(views, traits, {})

    def judge(self, pieces: Sequence[Piece], top: int) -> tuple[Verdict, Evidence]:
        """Name some pieces."""
        are_hits, parents = bool(pieces[0].domain.hit), self.classifiers[0].group_classes_
        calibrators = self.calibrators["hits" if are_hits else "domains"]
        evidence = self.first_evidence(pieces)
        verdict = calibrators[0].judge(evidence, parents, top)
        best = verdict.chances.max(axis=1)
        unsure = np.flatnonzero((best >= _HOPELESS * are_hits) & (best < _SETTLED))
        if len(self.annotators) > 1 and len(unsure):
            second = calibrators[1].judge(
                self.second_evidence(pieces, evidence, unsure), parents, top
            )
            for old, new in zip(verdict, second, strict=True):
                old[unsure] = new
        # Repeats lie outside all that was calibrated on, and can look like any helix.
        verdict.chances[[is_repetitive(piece.protein.sequence) for piece in pieces]] *= 0.1
        return verdict, evidence

    def confidences(self, proteins: Sequence[Protein]) -> np.ndarray:
        """Return each fold's probability, for proteins of one domain."""
        return self.judge(self.whole(proteins), 1)[0].chances

    def rows(self, proteins: Sequence[Protein], top: int, threshold: float) -> list[list[Row]]:
        """Return each protein's rows, but for the columns that describe the protein."""
        pieces, found = self.cut(proteins), [list[Row]() for _ in proteins]
        for batch in gen_batches(len(pieces), 32) if pieces else []:
            verdict, evidence = self.judge(pieces[batch], top)
            for n, piece in enumerate(pieces[batch]):
                is_strong = not piece.domain.hit or piece.domain.hit.score >= _STRONG_HIT
                if is_strong or verdict.chances[n].max() >= _HOPELESS:
                    found[piece.chain] += self._describe(piece, verdict, evidence, n, threshold)
        return [rows or [self._blank() | {"rank": 1, "call": "none"}] for rows in found]

    def _blank(self) -> Row:
        names = ["query", "start", "end", "rank", "fold", "superfamily", "confidence", "call"]
        if self.classifiers[0].ranker_ is not None:
            names += ["template", *_ENDS, *(f"{name}_score" for name in _LISTS)]
        names += ["ranges", "fold_name", "superfamily_name", "superfamily_confidence"]
        return dict.fromkeys([*names, "description"])

    def _describe(
        self, piece: Piece, verdict: Verdict, evidence: Evidence, n: int, threshold: float
    ) -> Iterator[Row]:
        classifier, ranges = self.classifiers[0], piece.domain.ranges
        for rank, (fold, group) in enumerate(zip(verdict.folds[n], verdict.groups[n], strict=True)):
            label, name = classifier.classes_[fold].item(), classifier.groups_[group].item() or None
            chance = float(verdict.chances[n, fold])
            row = self._blank() | {
                "start": ranges[0][0],
                "end": ranges[-1][1],
                "rank": rank + 1,
                "fold": label,
                "superfamily": name,
                "confidence": round(chance, 3),
                "call": "confident" if round(chance, 3) >= threshold else "uncertain",
                "ranges": ",".join(f"{start}-{end}" for start, end in ranges),
                "fold_name": self.names.get(str(label)),
                "superfamily_name": self.names.get(name or ""),
            }
            if name and not np.isnan(given_fold := float(verdict.group_chances[n, rank])):
                row["superfamily_confidence"] = round(chance * given_fold, 3)
            if classifier.ranker_ is not None:
                best, pairs = self._best_template(piece, group, evidence.lists["fused"][n])
                row["template"] = classifier.template_ids_[best].item() or None
                row |= {f"{k}_score": round(float(evidence.lists[k][n, best]), 3) for k in _LISTS}
                if len(pairs):
                    row |= dict(zip(_ENDS, (pairs[[0, -1]].T.ravel() + 1).tolist(), strict=True))
            yield row

    def _best_template(
        self, piece: Piece, group: int, scores: np.ndarray
    ) -> tuple[int, np.ndarray]:
        """Return a template of a group, and its pairs with the chain: the hit's, if it can be."""
        classifier, hit = self.classifiers[0], piece.domain.hit
        is_member = classifier.ranker_.template_groups_ == group
        if hit and is_member[hit.template]:
            return hit.template, hit.pairs
        best = int(np.where(is_member, scores, -np.inf).argmax())
        pairs = classifier.align(piece.protein, best)
        return best, np.column_stack([piece.domain.positions[pairs[:, 0]], pairs[:, 1]])


def is_repetitive(sequence: str) -> bool:
    """Tell a repeat or a run of few letters, which says nothing of a fold."""
    shares = np.unique(list(sequence), return_counts=True)[1] / len(sequence)
    words = [sequence[i : i + 4] for i in range(len(sequence) - 3)]
    return float(-shares @ np.log2(shares)) < 2.8 or len(set(words)) < len(words) / 2
