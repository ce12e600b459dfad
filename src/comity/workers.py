"""Processes that each hold a copy of a model. Reading text needs the GIL, so threads won't do."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from comity.errors import ComityError
from comity.model import Model

_model: Model  # Set in each worker.


@contextmanager
def model_pool(model: Model, workers: int) -> Iterator[Callable[..., Callable[[], Any]]]:
    """Yield `submit(job, texts)`, which starts `job(model, texts)` and returns a way to wait."""
    # Forking a process that has threads, as ONNX Runtime and Arrow do, can deadlock.
    context = multiprocessing.get_context("spawn")
    # Among the start-up arguments, a model would fill the pipe and make workers start in turn.
    models = context.Queue()
    models.cancel_join_thread()
    for _ in range(workers):
        models.put(model)
    pool = ProcessPoolExecutor(workers, context, _start, (models,))
    try:
        yield lambda job, texts: pool.submit(_run, job, texts).result
    except BrokenExecutor:
        raise ComityError(
            "A scoring process ended early, perhaps for lack of memory. Try fewer --workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
        models.close()


def _start(models: "multiprocessing.Queue[Model]") -> None:
    global _model
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _model = models.get()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(job: Callable[[Model, list[str]], Any], texts: list[str]) -> Any:
    return job(_model, texts)
