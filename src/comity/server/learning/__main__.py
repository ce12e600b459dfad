"""The learner: fits each community that is due, and exits. The server starts it."""

import logging
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from comity.server.errors import NotFoundError, StorageError, log_failure
from comity.server.learning import schedule
from comity.server.learning.promotion import give_up, learn
from comity.server.storage import communities
from comity.server.storage.database import Database

log = logging.getLogger("comity.server.learning")


def main(folder: Path) -> None:
    database, server = Database(folder), os.getppid()
    while os.getppid() == server:
        with database.read() as sql:
            due = [communities.get(sql, id) for id in schedule.due(sql, time.time())]
        if not due:
            return
        with suppress(NotFoundError):  # It was deleted meanwhile.
            _learn_or_give_up(database, due[0])


def _learn_or_give_up(database: Database, community: communities.Community) -> None:
    """One community's failing fit must not keep the others waiting behind it."""
    try:
        log.info("%s: %s", community.name, learn(database, community.id))
    except (NotFoundError, StorageError):
        raise
    except Exception as error:
        log_failure(log, error, f"learning for {community.name}")
        give_up(database, community.id)


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server hears Ctrl-C too, and ends this.
    if hasattr(os, "nice"):
        os.nice(10)  # Any lower, and a busy server would starve it.
    try:
        main(Path(sys.argv[1]))
    except StorageError as error:
        sys.exit(f"Learning failed. {error}")
