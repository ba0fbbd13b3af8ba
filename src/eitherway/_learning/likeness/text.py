"""An argument that is free text, and how far a call is from each example in meaning and spelling.

A text is the mean of its passages. Each passage is also looked at alone, since one may decide.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eitherway._learning.features import PASSAGE_LENGTH, Features, digest_of, folded, passages
from eitherway._learning.likeness import ngrams
from eitherway._learning.likeness.columns import Rows
from eitherway._learning.likeness.encoder import Encoder
from eitherway._learning.likeness.ngrams import Array, unit
from eitherway._learning.likeness.token_table import TokenTable
from eitherway._learning.ridge import Track

# With an encoder and without one: the hash buckets of the n-grams, and the kernel's decay.
_WIDTH, _DECAY = {True: 512, False: 2048}, {True: 1.6, False: 1.0}
_SPELLING_SHARE = 0.15
_USUAL_SPREAD, _MIN_SPREAD = 0.8, 0.05
_UNFAMILIAR_SHARE, _GAP_SAMPLE = 0.01, 400
_LENGTH_MARGIN, _OUTLIERS = 1.5, 2
_PASSAGE_DECAY = 10.0
_NO_NEIGHBOUR = 0.05  # The weight of the vote that a passage is like none.


class Reading(NamedTuple):
    """One call's text, against a column's examples."""

    distances: Array
    """To each example."""
    gaps: Array
    """From each of its passages to each known one."""

    @property
    def gap(self) -> float:
        """From its strangest passage to the nearest known one."""
        return float(self.gaps.min(axis=1).max())


@dataclass(frozen=True)
class Text:
    path: str
    digests: Array
    """Of the distinct passages, so that the next fit need not encode them again."""
    vectors: Array
    """A unit vector for each passage: the encoder's, and then the n-grams'."""
    idf: Array
    meaning_share: float
    members: Array
    starts: Array
    """The passages of example `i` are `members[starts[i] : starts[i + 1]]`."""
    spread: float
    """The mean cosine distance between examples, which is the unit of distance."""
    longest: float
    table: TokenTable | None

    @classmethod
    def fit(
        cls, path: str, calls: Sequence[Features], encoder: Encoder | None, track: Track,
        previous: "Text | None",
    ) -> "Text":  # fmt: skip
        texts = [call.texts.get(path, "") for call in calls]
        split, rows = [dict.fromkeys(passages(text)) for text in texts], dict[str, int]()
        members = np.array([rows.setdefault(one, len(rows)) for some in split for one in some])
        starts, distinct = np.cumsum([0, *map(len, split)]), [*rows]
        digests = np.array([*map(digest_of, distinct)], np.uint64)
        counted = track(map(folded, distinct), total=len(distinct), description="Reading")
        idf, vectors = ngrams.fit_transform(counted, len(distinct), _WIDTH[bool(encoder)])
        share, table = 0.0, None
        if encoder:
            known = dict(zip(previous.digests, previous.meanings, strict=True)) if previous else {}
            steps = track(
                zip(digests, distinct, strict=True), total=len(rows), description="Encoding"
            )
            meanings = unit(
                np.array([known[d] if d in known else encoder.encode(t) for d, t in steps])
            )
            # Some encoders put all texts close together, and their part must then weigh more.
            weight = (1 - _SPELLING_SHARE) * max(1.0, _USUAL_SPREAD / _spread(meanings))
            share = weight / (weight + _SPELLING_SHARE)
            vectors = _joined(meanings, vectors, share)
            short = sorted({rows[text] for text in texts if text in rows})
            table = TokenTable.fit(
                [encoder.tokens(distinct[i]) for i in short], meanings[short], track
            )
        spread = _spread(_means(vectors, members, starts))
        longest = sorted(map(len, texts))[-min(len(texts), 1 + _OUTLIERS)]
        longest = max(PASSAGE_LENGTH, round(_LENGTH_MARGIN * longest))
        return cls(path, digests, vectors, idf, share, members, starts, spread, longest, table)

    @property
    def decay(self) -> float:
        return _DECAY[bool(self.meaning_share)]

    @property
    def meanings(self) -> Array:
        return np.asarray(self.vectors[:, : -len(self.idf)] / (self.meaning_share**0.5 or 1))

    @cached_property
    def _examples(self) -> Array:
        return _means(self.vectors, self.members, self.starts)

    @cached_property
    def _lengths(self) -> Array:
        """Of the sum of each example's passages."""
        lengths = np.ones(len(self.starts) - 1, np.float32)
        for index in self._long_examples:
            lengths[index] = np.linalg.norm(self.vectors[self._passages_of(index)].sum(axis=0))
        return lengths

    @property
    def _long_examples(self) -> list[int]:
        return [*np.flatnonzero(np.diff(self.starts) > 1)]

    def _passages_of(self, example: int) -> Array:
        return self.members[self.starts[example] : self.starts[example + 1]]

    def between(self, rows: Rows, others: Rows) -> Array:
        return self._distances(self._examples[rows] @ self._examples[others].T)

    def read(self, call: Features, encoder: Encoder | None) -> Reading:
        split = [*dict.fromkeys(passages(call.texts.get(self.path, "")))]
        return self._reading(split, np.array([*map(encoder.encode, split)]) if encoder else None)

    def skim(self, call: Features, encoder: Encoder | None) -> Reading | None:
        """Read a short text of well-known words roughly, with no run of the encoder."""
        text = call.texts.get(self.path, "")
        if not (self.table and encoder) or len(text) > PASSAGE_LENGTH:
            return None
        meaning = self.table.estimate(encoder.tokens(text))
        return None if meaning is None else self._reading([text], meaning[None])

    def max_gap(self, track: Track) -> float:
        """The gap past which a text is stranger than nearly all the examples were."""
        count = len(self.starts) - 1
        sample = range(0, count, -(-count // _GAP_SAMPLE))
        gaps = []
        for own, found in self._own_gaps(sample, track):
            found[:, own[self._uses[own] == 1]] = 2 / self.spread
            gaps.append(found.min(axis=1).max())
        return float(np.quantile(gaps, 1 - _UNFAMILIAR_SHARE)) + 0.01

    def votes(self, targets: Array) -> Array:
        """For each passage, the sum of the targets of the examples that have it."""
        votes = np.zeros((len(self.vectors), targets.shape[1]), np.float32)
        np.add.at(votes, self.members, np.repeat(targets, np.diff(self.starts), axis=0))
        return votes

    def peaks(self, gaps: Array, votes: Array) -> Array:
        """For each answer, its largest share among the neighbours of any one passage."""
        weights = self._closeness(gaps)
        return _largest_shares(weights @ votes, weights @ self._uses)

    def held_out_peaks(self, targets: Array, track: Track) -> Array:
        """For each example. Only a text of several passages has any."""
        found, votes, long = np.zeros_like(targets), self.votes(targets), self._long_examples
        for index, (own, gaps) in zip(long, self._own_gaps(long, track), strict=True):
            weights = self._closeness(gaps)
            own_weight = weights[:, own].sum(axis=1)
            others = weights @ votes - own_weight[:, None] * targets[index]
            found[index] = _largest_shares(others, weights @ self._uses - own_weight)
        return found

    @cached_property
    def _uses(self) -> Array:
        return np.bincount(self.members).astype(np.float32)

    def _own_gaps(self, examples: Sequence[int], track: Track) -> Iterator[tuple[Array, Array]]:
        """Each example's passages, and their gaps. In batches, which multiply far quicker."""
        batches = [examples[start : start + 32] for start in range(0, len(examples), 32)]
        for batch in track(batches, total=len(batches), description="Comparing"):
            owned = [*map(self._passages_of, batch)]
            gaps = self._distances(self.vectors[np.concatenate(owned)] @ self.vectors.T)
            yield from zip(owned, np.split(gaps, np.cumsum([*map(len, owned)])[:-1]), strict=True)

    def _reading(self, split: Sequence[str], meanings: Array | None) -> Reading:
        counts = np.array(
            [ngrams.term_frequencies(folded(passage), len(self.idf)) for passage in split]
        )
        vectors = ngrams.weigh(counts, self.idf)
        if meanings is not None:
            vectors = _joined(meanings, vectors, self.meaning_share)
        # `vecdot` stays on this thread, where `@` would wake one for each core.
        cosines = vectors @ self.vectors.T if split[1:] else np.vecdot(self.vectors, vectors)[None]
        sums = np.add.reduceat(cosines.sum(axis=0)[self.members], self.starts[:-1])
        length = max(1e-9, float(np.linalg.norm(vectors.sum(axis=0))))
        return Reading(self._distances(sums / (length * self._lengths)), self._distances(cosines))

    def _distances(self, cosines: Array) -> Array:
        return np.asarray(np.maximum(1 - cosines, 0) / self.spread)

    def _closeness(self, gaps: Array) -> Array:
        # Passages differ more than whole texts do, so theirs is not the unit.
        scale = self.spread / self._passage_spread
        return np.asarray(np.exp(-_PASSAGE_DECAY * scale * gaps))

    @cached_property
    def _passage_spread(self) -> float:
        return _spread(self.vectors)


def _largest_shares(votes: Array, voters: Array) -> Array:
    return np.asarray((votes / (voters[:, None] + _NO_NEIGHBOUR)).max(axis=0).clip(0, 1))


def _joined(meanings: Array, spellings: Array, share: float) -> Array:
    return np.hstack([share**0.5 * meanings, (1 - share) ** 0.5 * spellings], dtype=np.float32)


def _means(vectors: Array, members: Array, starts: Array) -> Array:
    if len(vectors) == len(members) == len(starts) - 1:  # Each example is a passage of its own.
        return vectors
    return unit(np.array([vectors[own].sum(axis=0) for own in np.split(members, starts[1:-1])]))


def _spread(vectors: Array) -> float:
    mean = vectors.mean(axis=0)
    return max(_MIN_SPREAD, 1 - float(mean @ mean))
