"""Fast comment moderation that runs on your machine and learns your community's rules.

>>> import comity
>>> comity.load().score("thanks, that fixed it").flagged
False
"""

from comity.errors import ComityError, InputError, MissingExtraError, ModelFolderError
from comity.model import Model, load
from comity.scoring.spans import Span
from comity.scoring.verdicts import Verdict, Verdicts

__all__ = [
    "ComityError",
    "InputError",
    "MissingExtraError",
    "Model",
    "ModelFolderError",
    "Span",
    "Verdict",
    "Verdicts",
    "load",
]
