"""The model that adapting starts from, and what it has already learned from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from comity.adaptation.sample import Sample
from comity.scoring.folder import Contents
from comity.scoring.head import HEAD, MAX_LOGIT, LinearHead, Weights
from comity.scoring.network import Network
from comity.scoring.scorer import Probabilities, sigmoid
from comity.text.tokens import Floats

SEEN = "seen.bin"
NO_FLOOR, ANY_LENGTH = -MAX_LOGIT, 2**31
_BARE = "without_head"
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Start:
    contents: Contents

    @cached_property
    def network(self) -> Network:
        return Network.shared(self.contents)

    @property
    def adapted(self) -> bool:
        return HEAD in self.contents.files

    @cached_property
    def head(self) -> LinearHead:
        """The model's head, or one that repeats its network."""
        if self.adapted:
            return LinearHead.unpack(self.network, self.contents)
        weights = Weights.neutral(self.network)
        return LinearHead(self.network, weights, (), (), NO_FLOOR, 1, ANY_LENGTH)

    def logits(self, sample: Sample) -> Floats:
        """The head's logit of abuse. A head that repeats its network is not worth running."""
        if self.adapted:
            return self.head.logits(sample.tokens, sample.readings)[:, 0]
        return np.maximum(sample.readings.logits[:, 0], -MAX_LOGIT)

    def scores(self, sample: Sample) -> Probabilities:
        if self.adapted:
            return self.head.judge(sample.tokens, sample.readings)[:, 0]
        return sigmoid(sample.readings.logits[:, 0])

    @property
    def threshold(self) -> float:
        return float(self.contents.settings["threshold"])

    @property
    def languages(self) -> list[str]:
        return list(self.contents.settings["languages"])

    @property
    def seen(self) -> NDArray[np.uint32]:
        """The fingerprints of the decisions that the model was fitted on."""
        return np.frombuffer(self.contents.files.get(SEEN, b""), "<u4")

    def is_superseded_by(self, keys: NDArray[np.uint32]) -> bool:
        """Whether these comments hold all that the head knows, so that it can be fitted afresh."""
        if not len(self.seen) or self.contents.settings.get("fine_tuned"):
            return False
        return bool(np.isin(self.seen >> 1, keys).mean() >= _NEARLY_ALL)

    def without_head(self) -> "Start":
        settings = {k: v for k, v in self.contents.settings.items() if k not in ("head", _BARE)}
        files = {key: data for key, data in self.contents.files.items() if key not in (HEAD, SEEN)}
        return Start(Contents({**settings, **self.contents.settings.get(_BARE, {})}, files))

    def with_head(
        self, head: LinearHead, languages: list[str], fingerprints: NDArray[np.uint32]
    ) -> Contents:
        packed = head.pack()
        bare = {"threshold": self.threshold, "languages": self.languages}
        seen = np.union1d(self.seen[~np.isin(self.seen >> 1, fingerprints >> 1)], fingerprints)
        return Contents(
            {_BARE: bare, **self.contents.settings, **packed.settings, "languages": languages},
            {**self.contents.files, **packed.files, SEEN: seen.astype("<u4").tobytes()},
        )
