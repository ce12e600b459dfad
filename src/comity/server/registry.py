"""A worker's view of the keys, communities and live models, kept in step with the database."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass

from comity.errors import ComityError
from comity.model import Model
from comity.server.errors import (
    ForbiddenError,
    InvalidKeyError,
    MissingKeyError,
    NotFoundError,
    StorageError,
)
from comity.server.storage import communities, keys, versions
from comity.server.storage.communities import Community
from comity.server.storage.database import Database
from comity.server.storage.keys import Key

log = logging.getLogger(__name__)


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
        self._loading: dict[int, asyncio.Task[Live]] = {}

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
            raise NotFoundError("This community has been deleted.") from None

    async def live(self, community: int) -> Live:
        """The live model. Requests that find it changed wait together for the new one."""
        self.refresh()
        while (loading := self._loading.get(community)) is not None or community not in self._live:
            if loading is None:
                loading = self._loading[community] = asyncio.create_task(self._load(community))
            await asyncio.shield(loading)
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
                    self._loading[id] = asyncio.create_task(self._load(id, self._loading.get(id)))

    async def _load(self, community: int, after: "asyncio.Task[Live] | None" = None) -> Live:
        try:
            if after is not None:
                await asyncio.wait([after])
            self._live[community] = await asyncio.to_thread(self._read, community)
        except (ComityError, KeyError, ValueError) as error:
            if community not in self._communities:
                raise NotFoundError("This community has been deleted.") from None
            log.error("The live model of community %d can't be loaded: %s", community, error)
            self._live.setdefault(community, Live(versions.built_in(), 0))
        finally:
            if self._loading.get(community) is asyncio.current_task():
                del self._loading[community]
        return self._live[community]

    def _read(self, community: int) -> Live:
        with self._database.read() as sql:
            current = communities.get(sql, community)
            version, threshold = current.live_version, current.settings.threshold
            return Live(versions.model(sql, community, version, threshold), version)


def _model_of(community: Community | None) -> tuple[int, float | None] | None:
    return (community.live_version, community.settings.threshold) if community else None
