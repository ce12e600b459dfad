"""Finding the known words behind a spelling that the vocabulary lacks."""

import re
from collections.abc import Mapping
from itertools import combinations, islice, product

from comity.text.separator import LONGEST_WORD, word_cost

# What a character may stand for, likeliest first. Text is in lower case by now, so letters of
# other scripts also stand for what their capitals look like.
_STANDS_FOR = dict(
    pair.split("=")
    for pair in re.findall(
        r"\S+",
        """
        0=o 1=il 2=z 3=e 4=a 5=s 6=gb 7=t 8=b 9=g @=a*o $=s !=i |=il +=t (=c €=e £=el ¢=c ¡=i
        *=*aeiou #=*haeiou %=*aeiou
        а=a б=b в=b г=r е=e з=e и=un к=k м=m н=h о=o п=n р=p с=c т=t у=yu х=x ш=w ь=b я=r ѕ=s і=il
        ј=j һ=h ӏ=li ԁ=d ԍ=g ԛ=q ԝ=w ү=y ѵ=v є=e ո=n ս=u օ=o հ=h ց=g զ=q ɑ=a ɩ=i
        α=a β=b γ=y δ=d ε=e ζ=z η=nh ι=i κ=k μ=um ν=vn ο=o π=n ρ=p σ=oc τ=t υ=uy χ=x ω=w
        """,
    )
)
_LIKELIEST = str.maketrans({sign: letters[0] for sign, letters in _STANDS_FOR.items()})
_SIGN = re.compile(f"([{re.escape(''.join(_STANDS_FOR))}])")
_READABLE = re.compile(f"[a-z'{re.escape(''.join(_STANDS_FOR))}]{{1,30}}")
_RUN = re.compile(r"(.)\1+")
_REPEAT = re.compile(r"([^\W\d])\1+")
is_stretched = re.compile(r"([^\W\d])\1(?:\1|.{0,20}([^\W\d])\2)").search


def likeliest_letters(spelling: str) -> str:
    """`spelling` with each digit, symbol and look-alike read as its likeliest letter."""
    return spelling.translate(_LIKELIEST)


def with_letters(spelling: str, ranks: Mapping[str, int]) -> str | None:
    """The known word that `spelling` writes with digits, symbols or look-alikes for letters."""
    if not _READABLE.fullmatch(spelling):
        return None
    pieces = _SIGN.split(spelling)
    options = map(_STANDS_FOR.get, pieces, zip(pieces, strict=True))
    readings = [*map("".join, islice(product(*options), 48))]
    known = [*filter(ranks.__contains__, readings)]
    if not known:
        return unstretched(readings[0], ranks)
    # Where a masked spelling is itself known, it says more than a guess at the hidden letter.
    if known[0] == readings[0] and "*" in known[0]:
        return known[0]
    return min(known, key=ranks.__getitem__)


def unstretched(spelling: str, ranks: Mapping[str, int]) -> str | None:
    """The known word that `spelling` stretches by repeating letters."""
    if not is_stretched(spelling):
        return None
    pieces = _RUN.split(spelling)  # Every second piece is a letter that was repeated.
    if len("".join(pieces)) > LONGEST_WORD:
        return None
    costs = {}
    for count in range(3):
        for doubled in combinations(range(1, len(pieces), 2), count):
            letters = pieces.copy()
            for place in doubled:
                letters[place] *= 2
            if (word := "".join(letters)) in ranks:
                costs[word] = word_cost(ranks[word]) - 4.5 * count  # "assss" is not "as".
    return min(costs, key=costs.__getitem__, default=None)


def shortened(spelling: str) -> str:
    """`spelling` with no letter more than twice in a row."""
    return _REPEAT.sub(r"\1\1", spelling)
