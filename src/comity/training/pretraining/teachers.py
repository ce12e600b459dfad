"""The two large models that the built-in one learns from, with their answers cached on disk."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

from comity.training.loop import choose_device

TOXICITY_TEACHER = "unitary/toxic-bert"
MEANING_TEACHER = "Xenova/all-MiniLM-L6-v2"
_SHARD_TEXTS = 20_000

Answers = NDArray[np.float16]
Teacher = Callable[[Sequence[str]], Answers]


def cached(teacher: Teacher, texts: Sequence[str], cache: Path) -> Answers:
    """Ask `teacher` about `texts` shard by shard, so that an interrupted run keeps its work."""
    cache.mkdir(parents=True, exist_ok=True)
    answers = []
    for start in range(0, len(texts), _SHARD_TEXTS):
        shard = texts[start : start + _SHARD_TEXTS]
        digest = hashlib.sha256("\0".join(shard).encode(errors="replace")).hexdigest()[:24]
        path = cache / f"{teacher.__name__}-{digest}.npy"
        if not path.exists():
            partial = path.with_suffix(".partial.npy")
            np.save(partial, teacher(shard))
            partial.replace(path)
        answers.append(np.load(path))
    return np.concatenate(answers)


def meanings(texts: Sequence[str]) -> Answers:
    """MiniLM's unit-length embedding of each text's first 96 word pieces."""
    session = onnxruntime.InferenceSession(
        hf_hub_download(MEANING_TEACHER, "onnx/model_quantized.onnx")
    )
    result = np.empty((len(texts), 384), np.float16)
    for rows, pieces in _batches(texts, max_pieces=96):
        feed = {
            "input_ids": pieces,
            "attention_mask": np.ones_like(pieces),
            "token_type_ids": np.zeros_like(pieces),
        }
        mean = session.run(None, feed)[0].mean(axis=1)
        result[rows] = mean / np.linalg.norm(mean, axis=1, keepdims=True)
    return result


def toxicity(texts: Sequence[str]) -> Answers:
    """toxic-bert's logits for toxicity and the five attributes, in `ATTRIBUTES`' order."""
    from transformers import AutoModelForSequenceClassification  # slow, and seldom needed

    device = choose_device()
    model = AutoModelForSequenceClassification.from_pretrained(TOXICITY_TEACHER).to(device)
    result = np.empty((len(texts), 6), np.float16)
    with torch.inference_mode():
        for rows, pieces in _batches(texts, max_pieces=512):
            result[rows] = model(torch.from_numpy(pieces).to(device)).logits.cpu().numpy()
    return result


def _batches(
    texts: Sequence[str], *, max_pieces: int
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.int64]]]:
    """Row numbers and word pieces of texts of equal length, which need no padding."""
    # Both teachers use BERT's uncased vocabulary.
    tokenizer = Tokenizer.from_file(hf_hub_download(MEANING_TEACHER, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_pieces)
    pieces = [encoding.ids for encoding in tokenizer.encode_batch(list(texts))]
    lengths = np.array([len(ids) for ids in pieces])
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        for batch in np.array_split(rows, -(-len(rows) * length // 1024)):
            yield batch, np.array([pieces[row] for row in batch], np.int64)
