"""What the APIs and the page have in common: one worker's state, and what it does to comments."""

import asyncio
import gc
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from sqlite3 import Row

from starlette.concurrency import run_in_threadpool

from comity.scoring.verdicts import Verdict
from comity.server import metrics
from comity.server.batcher import Batcher
from comity.server.intake import Intake
from comity.server.registry import Live, Registry
from comity.server.storage import decisions, deletion, queue, versions
from comity.server.storage.database import Database
from comity.server.storage.decisions import Decision
from comity.server.storage.queue import Arrival, Reason

_FORGET_S = 60


class Worker:
    """Writes run in Starlette's threads and scoring in asyncio's, so neither starves the other."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.registry = Registry(database)
        self.batcher = Batcher()
        self.intake = Intake(database)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        forgetting = asyncio.create_task(self._keep_forgetting())
        yield
        forgetting.cancel()
        await self.intake.close()
        self.database.close()

    def admit(
        self,
        community: int,
        text: str,
        score: float | None,
        reason: Reason | None,
        *,
        id: str,
        store: bool,
        replaces: bool = False,
    ) -> None:
        """Count a scored comment, and queue it if there is a reason to and that is allowed."""
        metrics.comments(reason or "passed").inc()
        self.intake.note_traffic(community, storable=store)
        if store and (reason or replaces):
            self.intake.add(community, Arrival(text, id, time.time(), score, reason, replaces))

    async def judge(self, community: int, text: str) -> tuple[Verdict, Live]:
        live = await self.registry.live(community)
        return await self.batcher.score(live.model, text), live

    async def decide(self, community: int, decision: Decision, *, text: str, id: str) -> Row:
        """Record a decision on a text, or without one on the stored comment with this id."""
        score = reason = None
        if text:
            verdict, live = await self.judge(community, text)
            score, reason = verdict.score, queue.reason_to_queue(verdict, live.model.threshold)
        else:
            await self.intake.settle()

        def write() -> Row:
            with self.database.write() as sql:
                if text:
                    number = decisions.find_or_add(sql, community, text, id, score, reason)[0]
                else:
                    number = decisions.current_with_id(sql, community, id)
                return decisions.record(sql, community, number, decision)

        row = await run_in_threadpool(write)
        metrics.decisions(decision.source).inc()
        return row

    async def delete(self, community: int, *, id: str | None, text: str | None) -> int:
        """Delete every comment with this id or this text, and return how many there were."""

        def erase() -> int:
            with self.database.erase() as sql:
                numbers = decisions.numbers_with_id(sql, community, id) if id else []
                numbers += decisions.numbers_with_text(sql, community, text) if text else []
                return deletion.delete_comments(sql, community, numbers)

        await self.intake.settle()
        await self.intake.discard(community, id=id, text=text)
        return await run_in_threadpool(erase)

    def forget(self) -> None:
        """Clear the tokenizers' memo of word fragments, and let go of models no longer live."""
        for network in {each.network for each in [versions.built_in(), *self.registry.loaded()]}:
            network.tokenizer.forget()
        gc.collect()  # A tokenizer and its memo refer to each other, and so outlive their network.

    async def _keep_forgetting(self) -> None:
        while True:
            await asyncio.sleep(_FORGET_S)
            self.forget()
