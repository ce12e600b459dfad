"""A network's graph on ONNX Runtime, and the batches that suit it."""

import os
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from comity.text.tokens import Floats, Indices

# ONNX Runtime reports its use to Microsoft unless this is set when it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

_BATCH_WORDS = 2048  # Keeps a batch's states in the processor's cache.
_FEWEST_PASSAGES = 16
_RUN_WORDS = 120  # A run costs as much as so many words, and one more for each of its steps.


class Session:
    """Runs the graph that `training/graph.py` describes. That of format 1 takes no padding."""

    def __init__(self, graph: bytes) -> None:
        onnxruntime.disable_telemetry_events()  # in case the program imported it first
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"]
        )
        self._pads = len(self._session.get_inputs()) > 1
        self.feature_count: int = self._session.get_outputs()[1].shape[1]

    def batches(self, lengths: Indices) -> Iterator[tuple[Indices, Indices]]:
        """Passages of like length: their rows, and each one's word at each step [words, passages].

        A shorter passage repeats its last word, while that costs less than another run would.
        """
        order = (-lengths).argsort(kind="stable")[: np.count_nonzero(lengths)]
        lengths = lengths[order]
        first = 0
        while first < len(order):
            size = int(lengths[first])
            own = lengths[first : first + max(_FEWEST_PASSAGES, _BATCH_WORDS // size)]
            count = (size - own).cumsum().searchsorted((_RUN_WORDS + size) * self._pads, "right")
            yield (
                order[first : first + count],
                np.minimum(np.arange(size)[:, None], own[:count] - 1),
            )
            first += int(count)

    def run(self, outputs: list[str], vectors: Floats, steps: Indices) -> list[Floats]:
        """`vectors` is [words, passages, width], with `steps` as `batches` gives them."""
        return self._run(outputs, vectors, (steps[-1] + 1).astype(np.int32), _picks(steps))

    def run_one(self, outputs: list[str], vectors: Floats) -> list[Floats]:
        """`vectors` is [words, width]."""
        picks = np.arange(2 * len(vectors)).reshape(1, -1, 2)
        return self._run(outputs, vectors[:, None], np.array([len(vectors)], np.int32), picks)

    def _run(
        self, outputs: list[str], vectors: Floats, lengths: NDArray[np.int32], picks: Indices
    ) -> list[Floats]:
        padding = {"lengths": lengths, "picks": picks} if self._pads else {}
        return self._session.run(outputs, {"vectors": vectors, **padding})


def _picks(steps: Indices) -> Indices:
    """Where each step's states lie in the LSTM's output, which is [words, 2, passages]."""
    count = steps.shape[1]
    picks = np.empty((count, len(steps), 2), np.int64)
    picks[..., 0] = (steps * (2 * count) + np.arange(count)).T
    picks[..., 1] = picks[..., 0] + count
    return picks
