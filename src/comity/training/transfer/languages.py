"""Which languages a newly trained model reads, and how it tells them apart."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from comity.model import Model
from comity.scoring.language import ENGLISH, LanguageGuide
from comity.text import Tokens

_SAMPLE_COMMENTS = 3000
_LEAST_SHARE = 0.05
_LEAST_COMMENTS = 3


def guide_for(vocabulary: Sequence[str], model: Model) -> LanguageGuide:
    """The guide of `model`, with the same evidence laid out for another vocabulary."""
    guide = model.network.languages
    words = model.network.tokenizer.number(list(vocabulary), [0, len(vocabulary)])
    return replace(guide, evidence=replace(guide.evidence, known=guide.word_evidence(words)))


def languages_of(corpora: Iterable[Tokens], guide: LanguageGuide) -> set[str]:
    """The languages that make up a real share of any of `corpora`."""
    languages = set()
    for tokens in corpora:
        sample = tokens.take(np.random.default_rng(0).permutation(len(tokens))[:_SAMPLE_COMMENTS])
        counts = Counter(guide.foreign(sample).values())
        counts[ENGLISH] = len(sample) - counts.total()
        least = max(_LEAST_COMMENTS, _LEAST_SHARE * len(sample))
        languages |= {code for code, count in counts.items() if count >= least}
    return languages
