"""Model-written sentences that differ only in what makes a comment abusive.

Each file in `contrasts/` holds sets of sentences with their labels. `{slot}` takes a random entry
of a list in `lists.toml`, and `(a|b)` a random alternative.
"""

import random
import re
import tomllib
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("contrasts")
_SLOT = re.compile(r"\{(\w+)\}")
_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")


@dataclass(frozen=True)
class Contrast:
    text: str
    abusive: bool
    attributes: tuple[str, ...]
    topic: str


@cache
def word_lists() -> dict[str, list[str]]:
    return tomllib.loads((_FOLDER / "lists.toml").read_text("utf-8"))


def contrasts(rng: random.Random, *, each: int, held_out: bool = False) -> list[Contrast]:
    """Up to `each` fillings of each training sentence, or of the tenth that is held out."""
    found = []
    for path in sorted(set(_FOLDER.glob("*.toml")) - {_FOLDER / "lists.toml"}):
        for group in tomllib.loads(path.read_text("utf-8"))["set"]:
            labels = group["abusive"], tuple(group.get("attributes", ())), path.stem
            for sentence in group["sentences"]:
                if (zlib.crc32(sentence.encode()) % 10 == 0) == held_out:
                    found += [Contrast(fill(sentence, rng), *labels) for _ in range(each)]
    return found


def fill(sentence: str, rng: random.Random) -> str:
    chosen = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), sentence)
    filled = _SLOT.sub(lambda slot: fill(rng.choice(word_lists()[slot[1]]), rng), chosen)
    return " ".join(filled.split())
