"""Labels as people write them."""

import difflib
import logging
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from comity.errors import InputError
from comity.files.columns import listed
from comity.files.table import Source, cell_text

logger = logging.getLogger(__name__)

# PostgreSQL exports t and f, and Excel writes true and false in the language that it runs in.
_YES = {"1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
_NO = {"0", "false", "f", "no", "n", "falsch", "faux", "falso", "onwaar"}
_MEANINGS = {
    **dict.fromkeys([*_YES, "toxic", "rejected"], 1),
    **dict.fromkeys([*_NO, "ok", "approved"], 0),
    **dict.fromkeys(["not toxic", "non-toxic", "non_toxic", "not_toxic", "nontoxic"], 0),
}
# Not 1,000 or 1.000, which may mean a thousand.
_WHOLE_NUMBER = re.compile(r"^(-?\d+)([.,]0{1,2}|([.,]0+)?e[-+]?0+)$")
_HARMLESS_HEADING = re.compile(
    r"(?<!not )(?<!non )\b(is ?)?(approv(ed?|al)|accept(ed)?|allow(ed)?|published|visible|ke(pt|ep)"
    r"|ok|safe|clean|harmless|no[nt] ?toxic)\b"
)
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def parse_labels(
    values: Iterable[Any],
    *,
    positive: Any = None,
    where: Callable[[int], str] = lambda index: f"labels[{index}]",
) -> NDArray[np.int64]:
    """1 for abusive and 0 for harmless, from 1/0, true/false, yes/no, toxic/ok, rejected/approved.

    Case and outer spaces don't matter. Other labels are never guessed: `positive` gives the one or
    several that mean abusive, and then all the rest mean harmless. A blank label is an error.
    `where` names the place of the label at an index, for messages.
    """
    if isinstance(values, str):
        raise InputError("Labels must be a list, with one for each comment, not a string.")
    texts = [label_text(value) for value in values]
    if "" in texts:
        raise InputError(f"{where(texts.index(''))}: the label is blank.")
    keys = {text: _key(text) for text in dict.fromkeys(texts)}
    several = isinstance(positive, Iterable) and not isinstance(positive, str)
    named = [label_text(p) for p in (positive if several else [positive]) if p is not None]
    meanings = _MEANINGS
    if named:
        abusive = set(map(_key, named))
        meanings = {key: int(key in abusive) for key in keys.values()}
        if keys and (absent := [name for name in named if _key(name) not in meanings]):
            message = f"No label is {listed(absent)}. The labels are {listed(list(keys))}."
            # A file may lack one kind of abuse, but a name close to a label is a slip.
            rest = meanings.keys() - abusive
            mistyped = any(difflib.get_close_matches(_key(n), rest, cutoff=0.8) for n in absent)
            if mistyped or len(absent) == len(named):
                raise InputError(message)
            logger.warning(message)
    elif unknown := [text for text, key in keys.items() if key not in meanings]:
        raise InputError(
            f"{where(texts.index(unknown[0]))}: can't tell whether the label "
            f"{listed(unknown[:1])} means abusive. The labels are {listed(list(keys))}; "
            "name the abusive ones with --positive, and all the rest will count as harmless. "
            "Remove any undecided rows first."
        )
    return np.array([meanings[keys[text]] for text in texts], np.int64)


def check_heading(source: Source, heading: str, values: Iterable[str], positive: Any) -> None:
    """Refuse yes and no under a heading such as "approved", which turns them round."""
    harmless = _HARMLESS_HEADING.search(_WORD_BREAK.sub(" ", heading).casefold())
    if harmless and not positive and any(_key(value) in _YES for value in set(values)):
        raise source.error(
            f"in a column called '{heading}', 1 or yes would mean harmless. "
            "Name the label that means abusive, as in --positive 0."
        )


def label_text(value: Any) -> str:
    """A label as trimmed text, and empty if it is missing."""
    if type(value).__name__ == "NAType":  # pandas' missing value, which can't be compared.
        return ""
    return cell_text(value.tolist() if hasattr(value, "tolist") else value).strip()


def _key(text: str) -> str:
    return _WHOLE_NUMBER.sub(r"\1", unicodedata.normalize("NFKC", text).casefold())
