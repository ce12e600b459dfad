"""The classifiers that Comity is measured against, each on one thread."""

import tempfile
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from comity.atomic import replacing
from comity.scoring.scorer import sigmoid
from comity.training.pretraining.teachers import TOXICITY_TEACHER

_INT8 = Path.home() / ".cache" / "comity" / "toxic-bert-int8.onnx"


class Peer(ABC):
    name: str
    batch_sizes: tuple[int, ...]

    def scores(self, texts: list[str], batch_size: int) -> np.ndarray:
        """Score `texts` sorted by length, which spares padding."""
        order = np.argsort([len(text) for text in texts])
        result = np.empty(len(texts))
        for start in range(0, len(texts), batch_size):
            rows = order[start : start + batch_size]
            result[rows] = self.batch([texts[row] for row in rows])
        return result

    @abstractmethod
    def batch(self, texts: list[str]) -> np.ndarray: ...


class ToxicBert(Peer):
    name = "toxic-bert, PyTorch"
    batch_sizes = (1, 4, 16, 32)

    @cached_property
    def tokenizer(self):
        return AutoTokenizer.from_pretrained(TOXICITY_TEACHER)

    @cached_property
    def model(self) -> torch.nn.Module:
        torch.set_num_threads(1)
        return AutoModelForSequenceClassification.from_pretrained(TOXICITY_TEACHER).eval()

    def batch(self, texts: list[str]) -> np.ndarray:
        pieces = self.tokenizer(texts, padding=True, truncation=True, return_tensors="np")
        return sigmoid(self.logits(pieces["input_ids"], pieces["attention_mask"])[:, 0])

    @torch.inference_mode()
    def logits(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return self.model(torch.from_numpy(ids), torch.from_numpy(mask)).logits.numpy()


class ToxicBertInt8(ToxicBert):
    name = "toxic-bert, ONNX Runtime int8"

    @cached_property
    def session(self) -> onnxruntime.InferenceSession:
        if not _INT8.exists():
            self._export()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(_INT8, options)

    def logits(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return self.session.run(None, {"ids": ids, "mask": mask})[0]

    def _export(self) -> None:
        example = self.tokenizer(["one", "one and more"], padding=True, return_tensors="pt")
        with tempfile.TemporaryDirectory() as scratch, replacing(_INT8) as new:
            full = Path(scratch, "full.onnx")
            torch.onnx.export(
                self.model,
                (example["input_ids"], example["attention_mask"]),
                full,
                input_names=["ids", "mask"],
                dynamic_axes={name: {0: "comments", 1: "pieces"} for name in ("ids", "mask")},
                dynamo=False,
            )
            quantize_dynamic(full, new, weight_type=QuantType.QInt8)


class ProfanityCheck(Peer):
    name = "alt-profanity-check"
    batch_sizes = (1_000, 10_000, 100_000)

    def batch(self, texts: list[str]) -> np.ndarray:
        from profanity_check import predict_prob

        return predict_prob(texts)
