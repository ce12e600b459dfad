"""A trained network, with its vocabulary and tables."""

import hashlib
import json
import threading
import weakref
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from comity.scoring.folder import Contents, unpack_arrays
from comity.scoring.language import LanguageGuide
from comity.scoring.session import Session
from comity.text import Tokenizer, Tokens, WordTable
from comity.text.tokens import Floats, Indices

ATTRIBUTES = ("severe_toxicity", "obscene", "threat", "insult", "identity_attack")
GRAPH, WORDS, TABLES, LANGUAGES = "network.onnx", "words.txt", "tables.npz", "languages.npz"
_OVERLAP_WORDS = 48


class Readings(NamedTuple):
    """What the network makes of each comment. A comment without words has logits of -inf."""

    logits: Floats  # [comments, 1 + attributes]; the first is abuse
    features: Floats  # [comments, features]: the pooled states, or no columns if not asked for


class Network:
    """Immutable and thread-safe. Get one from `Network.shared`."""

    _shared: ClassVar["weakref.WeakValueDictionary[str, Network]"] = weakref.WeakValueDictionary()
    _sharing = threading.Lock()

    @classmethod
    def shared(cls, contents: Contents) -> "Network":
        """The network of a model folder. Models with the same network get the same object."""
        settings = contents.settings["network"]
        own = Contents(settings, {name: contents.files[name] for name in _FILES})
        digest = contents.settings["network_hash"]
        with cls._sharing:
            network = cls._shared.get(digest)
            if network is None or network.contents != own:
                if network_hash(own) != digest:
                    raise ValueError("the network doesn't match its hash")
                network = cls._shared[digest] = network or cls(own, digest)
            return network

    def __init__(self, contents: Contents, digest: str) -> None:
        self.contents = contents
        self.hash = digest
        self.attribute_names: tuple[str, ...] = tuple(contents.settings["attributes"])
        self.tokenizer = Tokenizer(contents.files[WORDS].decode().split("\n"))
        tables = unpack_arrays(contents.files[TABLES])
        self.vectors = WordTable(
            _dequantise(tables, "words"),
            _dequantise(tables, "grams") if "grams" in tables else None,
        )
        self.languages = LanguageGuide.unpack(contents.files[LANGUAGES])
        self._passage_words: int = contents.settings["passage_words"]
        self._session = Session(contents.files[GRAPH])
        self.feature_count = self._session.feature_count

    def __reduce__(self) -> tuple[Any, ...]:
        settings = {"network": self.contents.settings, "network_hash": self.hash}
        return Network.shared, (Contents(settings, self.contents.files),)

    def read(self, tokens: Tokens, *, features: bool = False) -> Readings:
        """Run the network. A long comment gets the highest values of any of its passages."""
        outputs = ["logits", "features"] if features else ["logits"]
        new_rows = self.vectors.new_rows(tokens)
        if self._is_one_passage(tokens):
            found = self._session.run_one(outputs, self.vectors.rows(tokens.ids, new_rows))
            return Readings(found[0], found[1] if features else _NO_FEATURES)
        owners, starts, lengths = self._passages(tokens)
        logits = np.full((len(owners), 1 + len(self.attribute_names)), -np.inf, np.float32)
        pooled = np.zeros((len(owners), self.feature_count * features), np.float32)
        for rows, _, found in self._run(outputs, tokens, new_rows, starts, lengths):
            for result, part in zip((logits, pooled), found, strict=False):
                result[rows] = part
        if len(owners) > len(tokens):
            firsts = np.searchsorted(owners, np.arange(len(tokens)))
            logits, pooled = (np.maximum.reduceat(part, firsts) for part in (logits, pooled))
        return Readings(logits, pooled)

    def word_logits(self, tokens: Tokens) -> Floats:
        """For each word: the logit of abuse at that place, and the logit that the word offends."""
        outputs = ["word_logits"]
        new_rows = self.vectors.new_rows(tokens)
        if self._is_one_passage(tokens):
            (found,) = self._session.run_one(outputs, self.vectors.rows(tokens.ids, new_rows))
            return found[:, 0, [0, -1]]
        result = np.full((len(tokens.ids), 2), -np.inf, np.float32)
        for _, places, (found,) in self._run(
            outputs, tokens, new_rows, *self._passages(tokens)[1:]
        ):
            np.maximum.at(result, places, found[..., [0, -1]])
        return result

    def _is_one_passage(self, tokens: Tokens) -> bool:
        return len(tokens) == 1 and 0 < len(tokens.ids) <= self._passage_words

    def _run(
        self,
        outputs: list[str],
        tokens: Tokens,
        new_rows: Floats,
        starts: Indices,
        lengths: Indices,
    ) -> Iterator[tuple[Indices, Indices, list[Floats]]]:
        """For each batch of passages: their rows, their places [words, passages], and `outputs`."""
        for rows, steps in self._session.batches(lengths):
            places = starts[rows] + steps
            vectors = self.vectors.rows(tokens.ids.take(places), new_rows)
            yield rows, places, self._session.run(outputs, vectors, steps)

    def _passages(self, tokens: Tokens) -> tuple[Indices, Indices, Indices]:
        """The comment, start and length of each passage. A long comment's passages overlap."""
        lengths, size = tokens.lengths, self._passage_words
        step = size - _OVERLAP_WORDS
        counts = 1 + np.maximum(0, -((size - lengths) // step))
        owners = np.repeat(np.arange(len(tokens)), counts)
        skipped = (np.arange(len(owners)) - (counts.cumsum() - counts)[owners]) * step
        return owners, tokens.bounds[owners] + skipped, np.minimum(size, lengths[owners] - skipped)


_FILES = (GRAPH, WORDS, TABLES, LANGUAGES)
_NO_FEATURES = np.empty((1, 0), np.float32)


def network_hash(contents: Contents) -> str:
    digest = hashlib.sha256(json.dumps(contents.settings, sort_keys=True).encode())
    for name in _FILES:
        digest.update(contents.files[name])
    return digest.hexdigest()


def quantise(name: str, table: Floats) -> dict[str, NDArray[Any]]:
    """A table as bytes with a scale for each row, under the names that loading expects."""
    scales = np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-12) / 127
    return {name: np.rint(table / scales).astype(np.int8), f"{name}_scales": scales}


def _dequantise(tables: Mapping[str, NDArray[Any]], name: str) -> Floats:
    return np.multiply(tables[name], tables[f"{name}_scales"], dtype=np.float32)
