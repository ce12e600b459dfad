"""What the server says as it starts. A new data folder gets a community, a key and a moderator."""

import shlex

from comity.server.storage import communities, keys, moderators
from comity.server.storage.database import Database

FILE_NAME = "first-start.txt"
FILE_KEPT_S = 86_400


def greeting(database: Database, address: str, *, to_terminal: bool) -> str:
    """Secrets are shown only on a terminal, since any other output may be a log."""
    lines = [f"Comity is at {address} (API docs: {address}/docs), with data in {database.folder}"]
    with database.read() as sql:
        new, staffed = not communities.ever_made(sql), bool(moderators.every(sql))
    if new:
        lines += ["", _set_up(database, address, to_terminal=to_terminal)]
    elif not staffed:
        command = f"comity moderator add NAME --data {shlex.quote(str(database.folder))}"
        lines.append(f"To open the review page, add a moderator: {command}")
    return "\n".join(lines)


def _set_up(database: Database, address: str, *, to_terminal: bool) -> str:
    password = moderators.new_password()
    hashed = moderators.hash_password(password)
    with database.write() as sql:
        community = communities.add(sql, "default")
        key = keys.add(sql, community.id)
        moderators.add(sql, community.id, "admin", hashed)
        secrets = (
            "Made the community 'default'. Keep its password and key: they are shown only once.\n\n"
            f"  Review page  {address}\n"
            "  Moderator    admin\n"
            f"  Password     {password}\n"
            f"  API key      {key}\n\n"
            f"Try it: curl {address}/v1/score -H 'Authorization: Bearer {key}' "
            """-d '{"text": "you are an idiot"}'\n"""
        )
        if to_terminal:
            return secrets
        file = database.folder / FILE_NAME
        file.touch(0o600)
        file.write_text(secrets, "utf-8")
    return f"Your first API key and password are in {file}, which is deleted after a day."
