"""`Model` and `load`."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from comity.errors import InputError
from comity.scoring.folder import BUILT_IN, Contents, damaged, read_folder, write_folder
from comity.scoring.head import LinearHead
from comity.scoring.language import ENGLISH
from comity.scoring.network import Network
from comity.scoring.scorer import Scorer
from comity.scoring.verdicts import Explanations, Scale, Verdict, Verdicts
from comity.text import check_comments, list_comments
from comity.text.tokens import blocks

if TYPE_CHECKING:
    from comity.adaptation.outcome import Outcome

log = logging.getLogger(__name__)
_BLOCK_CHARS = 4_000_000  # enough to fill the network's batches, and few enough to bound memory


def load(folder: str | os.PathLike[str] | None = None) -> "Model":
    """The built-in model, or the one saved in `folder`."""
    path = BUILT_IN if folder is None else Path(folder).expanduser()
    contents = read_folder(path)
    try:
        return Model(contents)
    except KeyError as error:
        raise damaged(path, f"it lacks {error}") from error
    except (TypeError, ValueError) as error:
        raise damaged(path, str(error).rstrip(".")) from error


class Model:
    """Scores comments. A model never changes, so threads can share it, and it can be pickled."""

    def __init__(self, contents: Contents) -> None:
        self.network = Network.shared(contents)
        # Keep the shared network's copy of its files, so that each further model costs little.
        self.contents = Contents(
            contents.settings, {**contents.files, **self.network.contents.files}
        )
        threshold = contents.settings["threshold"]
        if not 0 <= threshold <= 1:
            raise InputError(f"A threshold lies between 0 and 1, and {threshold} does not.")
        head = LinearHead.unpack(self.network, contents) if "head" in contents.settings else None
        classes = head.class_names if head else ()
        self._scorer = Scorer(self.network, head, tuple(contents.settings["languages"]), threshold)
        self._scale = Scale(threshold, self.network.attribute_names, classes, self._scorer.explain)

    @property
    def threshold(self) -> float:
        """The lowest score that is flagged."""
        return self._scale.threshold

    @property
    def attribute_names(self) -> tuple[str, ...]:
        return self._scale.attribute_names

    @property
    def class_names(self) -> tuple[str, ...]:
        return self._scale.class_names

    @property
    def languages(self) -> tuple[str, ...]:
        """The codes of the languages that this model reads."""
        return tuple(self._scorer.languages)

    def score(self, text: str) -> Verdict:
        """Score one comment of up to a million characters. All of it is read."""
        check_comments([text])
        rows, foreign = self._scorer.score([text])
        explanations = Explanations([text], self._scale)
        return Verdict(text, rows[0].tolist(), foreign.get(0, ENGLISH), explanations)

    def score_many(self, texts: Iterable[str]) -> Verdicts:
        """Score any number of comments, on the calling thread. Each is scored as if alone."""
        texts = list_comments(texts)
        rows = np.empty((len(texts), 1 + len(self.attribute_names) + len(self.class_names)))
        languages = [ENGLISH] * len(texts)
        for block in blocks(texts, _BLOCK_CHARS):
            rows[block], foreign = self._scorer.score(texts[block])
            for row, language in foreign.items():
                languages[block.start + row] = language
        return Verdicts(texts, rows, languages, self._scale)

    def adapt(
        self,
        texts: Iterable[str],
        labels: Iterable[Any],
        *,
        positive: Any = None,
        precision: float | None = None,
        recall: float | None = None,
        weights: ArrayLike | None = None,
    ) -> "Model":
        """A model fitted to a community's decisions. If they show no gain, it scores as before.

        Labels are 1/0, true/false, yes/no, toxic/ok or rejected/approved. With other labels,
        `positive` names the abusive ones, unless the harmless one is "none" or "harmless". Three or
        more such labels become the classes of its verdicts. The threshold aims at the best
        macro-F1, or at the given `precision` or `recall`. A comment of weight 0.5 counts half.

        Raises `InputError` if the labels are too few, all of one kind, or look inverted.
        """
        model, outcome = self.adapt_with_outcome(
            texts, labels, positive=positive, precision=precision, recall=recall, weights=weights
        )
        log.log(logging.INFO if outcome.changed else logging.WARNING, outcome.reason)
        for note in outcome.notes:
            log.warning(note)
        return model

    def adapt_with_outcome(
        self,
        texts: Iterable[str],
        labels: Iterable[Any],
        *,
        positive: Any = None,
        precision: float | None = None,
        recall: float | None = None,
        weights: ArrayLike | None = None,
    ) -> "tuple[Model, Outcome]":
        """`adapt`, with an account of what changed and how it does on comments left out."""
        from comity.adaptation.adapt import adapt
        from comity.adaptation.decisions import Decisions
        from comity.adaptation.thresholds import Aim

        aim = Aim(precision, recall)
        decisions = Decisions.read(texts, labels, positive, weights)
        contents, outcome = adapt(self.contents, decisions, aim)
        return Model(contents), outcome

    def suggest(
        self, texts: Iterable[str], *, count: int = 50, skip: Iterable[str] = ()
    ) -> list[int]:
        """The places in `texts` of the comments most worth labelling next, best first.

        None is a copy of another, of one in `skip`, or of one that this model was adapted on.
        """
        from comity.adaptation.suggest import suggest

        return suggest(self.contents, list_comments(texts), count, list_comments(skip))

    def with_threshold(self, threshold: float) -> "Model":
        """The same model, flagging from another score."""
        settings = {**self.contents.settings, "threshold": float(threshold)}
        return Model(Contents(settings, self.contents.files))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model as a folder that stands alone. A model already there is replaced."""
        write_folder(Path(folder).expanduser(), self.contents)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.contents,)

    def __repr__(self) -> str:
        return f"Model(network={self.network.hash[:12]}, threshold={self.threshold:.3g})"
