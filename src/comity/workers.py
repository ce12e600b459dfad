"""Processes that each hold a copy of a model. Reading text needs the GIL, so threads won't do."""

import multiprocessing
import os
import signal
import sys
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
    with _signals_held():  # The first queue starts multiprocessing's own helper process.
        models = context.Queue()
    models.cancel_join_thread()
    for _ in range(workers):
        models.put(model)
    pool = ProcessPoolExecutor(workers, context, _start, (models,))

    def submit(job: Callable[[Model, list[str]], Any], texts: list[str]) -> Callable[[], Any]:
        with _signals_held():
            return pool.submit(_run, job, texts).result

    try:
        yield submit
    except BrokenExecutor:
        raise ComityError(
            "A scoring process ended early, perhaps for lack of memory. Try fewer --workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
        models.close()


@contextmanager
def _signals_held() -> Iterator[None]:
    """A process started in this block ignores the terminal's signals, even while it imports."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGHUP])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(models: "multiprocessing.Queue[Model]") -> None:
    global _model
    # Signals are for the parent to act on: it would wait for ever on a half-sent result.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setpgrp()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _model = models.get()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(job: Callable[[Model, list[str]], Any], texts: list[str]) -> Any:
    return job(_model, texts)
