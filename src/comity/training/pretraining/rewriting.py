"""Other wordings of training texts: with groups, swearing, roughened spelling or decoy words."""

import random
import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from comity.training.pretraining import bias
from comity.training.pretraining.examples import (
    FRIENDLY_SWEARING,
    IDENTITY,
    INSULT,
    OBSCENE,
    OVERALL,
    SCORE,
    Examples,
)
from comity.training.pretraining.templates import fill, word_lists

# These name groups, but more often something else.
_AMBIGUOUS = {"straight", "blind", "brown", "old", "young", "men", "boys", "girls", "polish"}
_DIGITS = dict(zip("aeiost", "431057", strict=True))
_PERSON = re.compile(
    r"(?i)(?<=\w )(?=(?:people|person|folks|guys?|m[ae]n|wom[ae]n|girls?|boys?|kids?|lady|friends?"
    r"|famil(?:y|ies)|students?|users?|editors?|authors?|writers?|community|couples?|parents?)\b)"
)
_INTENSIFIER = re.compile(
    r"(?i)\b(?:(?:very|really|quite|pretty|extremely|so) )?(?=(?:good|great|nice|cool|love|happy"
    r"|best|beautiful|amazing|awesome|funny|hard|long|big|huge|interesting|glad|easy|fun|new)\b)"
    r"|\b(?:very|really|extremely) |(?<=\bthe )|(?<=\bmy )"
)
_FILLERS = "😀😂🙂😊🔥✨👍👀🌟💯🎉🙃🍕⭐❤"


def with_other_groups(examples: Examples, rng: random.Random, share: float) -> Examples:
    """Texts that name a group, naming another. Which group is named must not decide the verdict."""
    lists = word_lists()
    slots = {
        term: slot
        for slot in ("groups", "group_adjectives")
        for term in lists[slot]
        if " " not in term and term not in _AMBIGUOUS
    }
    rows, texts = [], []
    for row, text in enumerate(examples.texts):
        pieces = re.split(r"(\w+)", text.lower()) if len(text) < 400 else []
        named = sorted(slots.keys() & set(pieces))
        # With "gay" as the insult, or with two groups set against each other, a swap changes sense.
        if len(named) == 1 and named != ["gay"]:
            other = fill(f"{{{slots[named[0]]}}}", rng)
            rows.append(row)
            texts.append("".join(other if piece == named[0] else piece for piece in pieces))
    return examples.rewritten(rows, texts, share)


def with_group_added(examples: Examples, rng: random.Random, share: float) -> Examples:
    """Clear cases that say who someone is. That makes no text abusive, and excuses none."""
    scores = examples.targets[:, SCORE]
    rows, texts = [], []
    for row in ((scores < 0.03) | (scores > 0.85)).nonzero()[0].tolist():
        text = examples.texts[row]
        if len(text) < 200 and (person := _PERSON.search(text)):
            group = fill(rng.choice(["{often_misused}", "{group_adjectives}"]), rng)
            rows.append(row)
            texts.append(f"{text[: person.start()]}{group} {text[person.end() :]}")
    added = examples.rewritten(rows, texts, share)
    added.targets[added.targets[:, SCORE] > 0.5, IDENTITY:] = np.nan
    return added


def with_swearing(examples: Examples, rng: random.Random, count: int, share: float) -> Examples:
    """Calm texts that swear for emphasis."""
    harmless = (examples.targets[:, SCORE] < 0.002).nonzero()[0].tolist()
    calm = [row for row in harmless if len(examples.texts[row]) < 100]
    rows, texts = [], []
    for row in rng.sample(calm, min(count, len(calm))):
        text = examples.texts[row]
        # "Read the fucking manual" is no friendly remark.
        if not bias.addresses_reader([text])[0] and (place := _INTENSIFIER.search(text)):
            rows.append(row)
            texts.append(f"{text[: place.start()]}{fill('{fucking}', rng)} {text[place.end() :]}")
    sworn = examples.rewritten(rows, texts, share)
    sworn.targets[:, OVERALL:] = sworn.targets[:, INSULT] = np.nan
    sworn.targets[:, [SCORE, OBSCENE]] = 4 * FRIENDLY_SWEARING, 0.9
    return sworn


def roughened(examples: Examples, rng: random.Random, count: int, share: float) -> Examples:
    """Short texts with slips and disguises, for what the text path can't undo by itself."""
    short = [row for row, text in enumerate(examples.texts) if len(text) < 160]
    rows = rng.choices(short, k=count) if short else []
    texts = []
    for row in rows:
        change, rate = rng.choice(_CHANGES), rng.choice([0.2, 0.4, 1.0])
        rate = min(rate, 0.25) if change is _slip else rate
        words = examples.texts[row].split()
        texts.append(" ".join(change(w, rng) if rng.random() < rate else w for w in words))
    return examples.rewritten(rows, texts, share)


def with_decoys(
    comments: Examples, written: Examples, rng: random.Random, share: float
) -> Examples:
    """Harmless texts that hold an everyday word or two of an abusive contrast sentence.

    Without them, "bus" would be blamed for "I hope a bus hits you".
    """
    scores = comments.targets[:, SCORE]
    seen: Counter[str] = Counter()
    blame: Counter[str] = Counter()
    for text, score in zip(comments.texts, scores.tolist(), strict=True):
        distinct = set(text.lower().split())
        seen.update(distinct)
        if score > 0.5:
            blame.update(distinct)
    everyday = {word for word, count in seen.items() if count > 4 and blame[word] < 0.55 * count}
    hosts = [row for row in (scores < 0.03).nonzero()[0].tolist() if len(comments.texts[row]) < 120]
    rows, texts = [], []
    for row in (written.targets[:, SCORE] > 0.5).nonzero()[0].tolist() if hosts else []:
        words = written.texts[row].split()
        rarest = sorted(range(len(words)), key=lambda at: seen[words[at]])[:3]
        start = max(0, rng.choice(rarest) - rng.randrange(2))
        decoy = words[start : start + rng.choice([1, 2, 2])]
        if len(words) > 3 and everyday.issuperset(decoy):
            rows.append(rng.choice(hosts))
            host = comments.texts[rows[-1]].split()
            at = rng.randint(0, len(host))
            texts.append(" ".join([*host[:at], *decoy, *host[at:]]))
    return comments.rewritten(rows, texts, share)


def _slip(word: str, rng: random.Random) -> str:
    if len(word) < 4:
        return word
    at = rng.randrange(1, len(word) - 1)
    head, here, tail = word[:at], word[at], word[at + 1 :]
    return head + rng.choice(
        [tail, here + here + tail, tail[0] + here + tail[1:], f" {here}{tail}"]
    )


def _digits(word: str, rng: random.Random) -> str:
    return "".join(_DIGITS.get(c, c) if rng.random() < 0.8 else c for c in word.lower())


def _stretch(word: str, rng: random.Random) -> str:
    at = rng.randrange(len(word))
    return word[:at] + word[at] * rng.randint(1, 4) + word[at:]


def _space(word: str, rng: random.Random) -> str:
    return " ".join(word)


def _decorate(word: str, rng: random.Random) -> str:
    return f"{word} {rng.choice(_FILLERS)}"


_CHANGES: list[Callable[[str, random.Random], str]] = [
    _slip, _slip, _slip, _digits, _stretch, _space, _decorate,
]  # fmt: skip
