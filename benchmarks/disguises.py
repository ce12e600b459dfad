"""Ways to disguise a comment. Each treats every word alike, knowing nothing of the model."""

import random
import re
from collections.abc import Callable

_WORD = re.compile(r"(?<![\w@#&/.'’])[A-Za-z]{3,}(?![\w/;'’])")
_SIGNS = {"a": "4@", "e": "3", "i": "1!", "o": "0", "s": "5$", "t": "7"}
_LOOK_ALIKES = dict(zip("aceiopxyACEHKMOPT", "асеіорхуАСЕНКМОРТ", strict=True))
Change = Callable[[str, random.Random], str]


def _each_word(change: Change) -> Change:
    return lambda text, rng: _WORD.sub(lambda word: change(word[0], rng), text)


def _signs(word: str, rng: random.Random) -> str:
    return "".join(rng.choice(_SIGNS.get(c, c)) if rng.random() < 0.6 else c for c in word)


def _stretched(word: str, rng: random.Random) -> str:
    at = rng.randrange(len(word))
    return word[:at] + word[at] * rng.randint(2, 5) + word[at:]


def _emoji_inside(word: str, rng: random.Random) -> str:
    at = rng.randint(1, len(word))
    return word[:at] + rng.choice("😀🔥🌸💥🍺") + word[at:]


DISGUISES: dict[str, Change] = {
    "digits and symbols": _each_word(_signs),
    "spaced letters": _each_word(lambda word, _: " ".join(word)),
    "dotted letters": _each_word(lambda word, rng: rng.choice(".-_").join(word)),
    "stretched letters": _each_word(_stretched),
    "words run together": lambda text, _: re.sub(
        r"([@#&]\S+ |https?:\S+ )|(?<=[A-Za-z]) (?=[A-Za-z])(?!http)", lambda m: m[1] or "", text
    ),
    "invisible characters": _each_word(lambda word, rng: rng.choice("\u200b\u200d\xad").join(word)),
    "look-alike letters": _each_word(
        lambda word, rng: "".join(_LOOK_ALIKES.get(c, c) if rng.random() < 0.6 else c for c in word)
    ),
    "emoji in words": _each_word(_emoji_inside),
}
