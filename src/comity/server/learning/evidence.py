"""What a community's decisions are evidence of, given that moderators see a biased sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from sqlite3 import Row

import numpy as np
from numpy.typing import NDArray

from comity.model import Model
from comity.server.storage.queue import DOUBTFUL_SHARE

# The most that rejections may weigh for each approval, among comments that seemed ordinary and
# among those that seemed doubtful.
_ORDINARY_ODDS, _DOUBTFUL_ODDS = 1 / 3, 2.0


@dataclass(frozen=True)
class Evidence:
    """One entry for each different text, with its latest decision."""

    rows: Sequence[Row]
    rejected: NDArray[np.bool_]
    weights: NDArray[np.float64]
    built_in_scores: NDArray[np.float64]

    @classmethod
    def weigh(cls, newest_first: Sequence[Row], built_in: Model) -> "Evidence":
        """Nobody approves the ordinary comments that they never see, but they do reject spam.

        So where the model saw no abuse, rejections count only as far as approvals balance them.
        """
        rows = list({row["text"]: row for row in reversed(newest_first)}.values())
        rejected = np.array([row["decision"] == "rejected" for row in rows], bool)
        scores = built_in.score_many(row["text"] for row in rows).scores
        reasons = np.array([row["reason"] or "" for row in rows], str)
        passed = (scores < built_in.threshold) & (reasons != "flagged")
        ordinary = (scores < built_in.threshold * DOUBTFUL_SHARE) & (reasons == "")
        weights = np.ones(len(rows))
        for band, odds in (ordinary, _ORDINARY_ODDS), (passed & ~ordinary, _DOUBTFUL_ODDS):
            if rejections := (band & rejected).sum():
                weights[band & rejected] = min(1, odds * (band & ~rejected).sum() / rejections)
        return cls(rows, rejected, weights, scores)

    @property
    def texts(self) -> list[str]:
        return [row["text"] for row in self.rows]


def ordinary_comments() -> list[str]:
    """Model-written everyday comments. They stand in for the traffic that is never stored."""
    return files(__package__).joinpath("ordinary.txt").read_text("utf-8").splitlines()


def unseen_scores(
    model: Model, held_out: Mapping[int, float], rows: Sequence[Row]
) -> NDArray[np.float64]:
    """A version's score for each comment, from a fit that left it out if it was fitted on it."""
    scores = np.array([held_out.get(row["number"], np.nan) for row in rows])
    new = [at for at, row in enumerate(rows) if row["number"] not in held_out]
    scores[new] = model.score_many(rows[at]["text"] for at in new).scores
    return scores
