"""A worker's view of the keys, communities and live models, kept in step with the database."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from dataclasses import dataclass

from comity.errors import ComityError
from comity.model import Model
from comity.server.errors import (
    DeletedCommunityError,
    ForbiddenError,
    InvalidKeyError,
    MissingKeyError,
    StorageError,
)
from comity.server.storage import communities, keys, versions
from comity.server.storage.communities import Community
from comity.server.storage.database import Database
from comity.server.storage.keys import Key

log = logging.getLogger(__name__)

_RETRY_S = 10.0


@dataclass(frozen=True)
class Live:
    """The model that scores a community's comments now."""

    model: Model
    version: int


class Registry:
    """For the event loop's thread only."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._generation = -1
        self._fresh = False
        self._keys: dict[bytes, Key] = {}
        self._communities: dict[int, Community] = {}
        self._live: dict[int, Live] = {}
        self._loading: dict[int, asyncio.Task[None]] = {}
        self._retry_at: dict[int, float] = {}  # for those whose live version couldn't be read

    def key(self, secret: str | None, *, full: bool = False) -> Key:
        """Check an API key. With `full`, one that is limited to scoring is refused."""
        if not secret:
            raise MissingKeyError
        self.refresh()
        key = self._keys.get(keys.digest(secret))
        if key is None:
            raise InvalidKeyError
        if full and key.score_only:
            raise ForbiddenError("This API key is limited to scoring.")
        return key

    def community(self, community: int) -> Community:
        self.refresh()
        try:
            return self._communities[community]
        except KeyError:
            raise DeletedCommunityError from None

    async def live(self, community: int) -> Live:
        """The live model. Requests that find it changed wait together for the new one."""
        self.refresh()
        if time.monotonic() > self._retry_at.get(community, math.inf):
            self._reload(community)
        while community in self._loading or community not in self._live:
            self.community(community)  # Raises an error if it has been deleted.
            await asyncio.shield(self._loading.get(community) or self._reload(community))
        return self._live[community]

    def loaded(self) -> list[Model]:
        self.refresh()
        return [live.model for live in self._live.values()]

    def refresh(self) -> None:
        """Catch up with the database, once for all the requests in a turn of the event loop."""
        if self._fresh:
            return
        self._fresh = True
        asyncio.get_running_loop().call_soon(setattr, self, "_fresh", False)
        with suppress(StorageError), self._database.read() as sql:  # Scoring goes on regardless.
            if (generation := communities.generation(sql)) == self._generation:
                return
            before = self._communities
            self._keys = {key.digest: key for key in keys.every(sql)}
            self._communities = {each.id: each for each in communities.every(sql)}
            self._generation = generation
            for id in {*self._live, *self._loading}:
                if id not in self._communities:
                    self._live.pop(id, None)
                elif _model_of(before.get(id)) != _model_of(self._communities[id]):
                    self._reload(id)

    def _reload(self, community: int) -> "asyncio.Task[None]":
        self._retry_at.pop(community, None)
        task = asyncio.create_task(self._load(community, self._loading.get(community)))
        self._loading[community] = task
        return task

    async def _load(self, community: int, after: "asyncio.Task[None] | None") -> None:
        """Scoring goes on with the last model, or the built-in one, until this succeeds."""
        try:
            if after is not None:
                await asyncio.wait([after])
            self._live[community] = await asyncio.to_thread(self._read, community)
        except (ComityError, KeyError, ValueError) as error:
            if found := self._communities.get(community):
                log.error("The live model of %s can't be loaded: %s", found.name, error)
                stand_in = versions.built_in(found.settings.threshold)
                self._live.setdefault(community, Live(stand_in, 0))
                self._retry_at[community] = time.monotonic() + _RETRY_S
        finally:
            if self._loading.get(community) is asyncio.current_task():
                del self._loading[community]

    def _read(self, community: int) -> Live:
        with self._database.read() as sql:
            current = communities.get(sql, community)
            version, threshold = current.live_version, current.settings.threshold
            return Live(versions.model(sql, community, version, threshold), version)


def _model_of(community: Community | None) -> tuple[int, float | None] | None:
    return (community.live_version, community.settings.threshold) if community else None
