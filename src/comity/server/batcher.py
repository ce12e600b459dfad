"""Scoring without holding up the event loop, and without waiting for a batch to fill."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from comity.model import Model
from comity.scoring.verdicts import Verdict

T = TypeVar("T")

_LOOP_CHARS = 4000  # A millisecond or so of work. More goes to a thread.
_WORTH_A_BATCH = 4


async def sized(chars: int, work: Callable[[], T]) -> T:
    """Do work on this much text: here if that is quick, and otherwise in a thread."""
    return work() if chars <= _LOOP_CHARS else await asyncio.to_thread(work)


class Batcher:
    """Scores together the comments that arrive in the same turn of the event loop."""

    def __init__(self) -> None:
        self._waiting: dict[Model, list[tuple[str, asyncio.Future[Verdict]]]] = {}

    def score(self, model: Model, text: str) -> "asyncio.Future[Verdict]":
        loop = asyncio.get_running_loop()
        if len(text) > _LOOP_CHARS:
            return loop.run_in_executor(None, model.score, text)
        if not self._waiting:
            loop.call_soon(self._score_waiting)
        future: asyncio.Future[Verdict] = loop.create_future()
        self._waiting.setdefault(model, []).append((text, future))
        return future

    def _score_waiting(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for model, entries in waiting.items():
            texts = [text for text, _ in entries]
            try:
                few = len(texts) < _WORTH_A_BATCH
                verdicts = map(model.score, texts) if few else model.score_many(texts)
                for (_, future), verdict in zip(entries, verdicts, strict=True):
                    if not future.done():
                        future.set_result(verdict)
            except Exception as error:  # Each request reports it; none may wait for ever.
                for _, future in entries:
                    if not future.done():
                        future.set_exception(error)
