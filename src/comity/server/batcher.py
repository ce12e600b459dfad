"""Scoring without holding up the event loop, and without waiting for a batch to fill."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from comity.model import Model
from comity.scoring.verdicts import Verdict

T = TypeVar("T")

_LOOP_CHARS = 4000  # A millisecond or so of work. More goes to a thread.
_GATHERED_CHARS = 12_000  # A batch this large waits for no more.
_WORTH_A_BATCH = 3


async def sized(chars: int, work: Callable[[], T]) -> T:
    """Do work on this much text: here if that is quick, and otherwise in a thread."""
    return work() if chars <= _LOOP_CHARS else await asyncio.to_thread(work)


class Batcher:
    """Gathers comments until a turn of the event loop brings no more, and scores them together."""

    def __init__(self) -> None:
        self._waiting: dict[Model, list[tuple[str, asyncio.Future[Verdict]]]] = {}
        self._chars = 0

    def score(self, model: Model, text: str) -> "asyncio.Future[Verdict]":
        loop = asyncio.get_running_loop()
        if len(text) > _LOOP_CHARS:
            return loop.run_in_executor(None, model.score, text)
        self._chars += len(text) + 1
        if not self._waiting:
            loop.call_soon(self._gather, self._chars)
        future: asyncio.Future[Verdict] = loop.create_future()
        self._waiting.setdefault(model, []).append((text, future))
        return future

    def _gather(self, chars_before: int) -> None:
        if chars_before < self._chars < _GATHERED_CHARS:
            asyncio.get_running_loop().call_soon(self._gather, self._chars)
        else:
            self._score_waiting()

    def _score_waiting(self) -> None:
        waiting, self._waiting, self._chars = self._waiting, {}, 0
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
