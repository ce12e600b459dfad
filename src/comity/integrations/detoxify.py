"""Detoxify's call and result, on Comity's model.

>>> from comity.integrations.detoxify import Detoxify
>>> Detoxify("original").predict("thanks for the help")["toxicity"] < 0.5
True
"""

import math
import os
from collections.abc import Iterable
from typing import Any

from comity.model import load
from comity.text import list_comments

_ORIGINAL = ("toxicity", "severe_toxicity", "obscene", "threat", "insult", "identity_attack")
_UNBIASED = ("toxicity", "severe_toxicity", "obscene", "identity_attack", "insult", "threat")
_CLASS_NAMES = {
    "original": _ORIGINAL,
    "original-small": _ORIGINAL,
    "unbiased": (*_UNBIASED, "sexual_explicit"),
    "unbiased-small": (*_UNBIASED, "sexual_explicit"),
    "multilingual": (*_UNBIASED, "sexual_explicit"),
}


class Detoxify:
    """`model_type` chooses the keys, not the model. `checkpoint` is a Comity model folder.

    What the model can't know is NaN: `sexual_explicit`, and a language that it doesn't read.
    `device` and `huggingface_config_path` are accepted and have no effect.
    """

    def __init__(
        self,
        model_type: str = "original",
        checkpoint: str | os.PathLike[str] | None = None,
        device: Any = "cpu",
        huggingface_config_path: Any = None,
    ) -> None:
        if model_type not in _CLASS_NAMES:
            raise KeyError(f"{model_type!r} is not a model type. Use {', '.join(_CLASS_NAMES)}.")
        self.class_names = list(_CLASS_NAMES[model_type])
        self.model = load(checkpoint)
        self.device = device

    def predict(self, text: str | Iterable[str]) -> dict[str, Any]:
        """A float for each key, or for a list of comments a list of floats.

        As in Detoxify 0.5.3 and later, a list of one gives bare floats.
        """
        texts = [text] if isinstance(text, str) else list_comments(text)
        if len(texts) == 1:
            verdict = self.model.score(texts[0])
            known = verdict.attributes | {"toxicity": verdict.score}
            return {n: math.nan if (v := known.get(n)) is None else v for n in self.class_names}
        verdicts = self.model.score_many(texts)
        columns = verdicts.attributes | {"toxicity": verdicts.scores}
        return {
            name: columns[name].tolist() if name in columns else [math.nan] * len(texts)
            for name in self.class_names
        }
