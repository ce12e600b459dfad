"""The database's layout. Migration N turns format N - 1 into format N; add to the end only.

`secure_delete` zeroes a deleted row, but not the stale copies that rebalancing a table leaves in
its pages. Overflow pages are never copied, so a page's worth of padding comes before each value
that must be erasable, which puts all of that value there.
"""

PAGE_BYTES = 1024

_FIRST = """
-- Goes up whenever something that workers keep in memory changes.
CREATE TABLE generation (number INTEGER NOT NULL);
INSERT INTO generation VALUES (0);

-- AUTOINCREMENT keeps a deleted row's id from ever naming another row.
CREATE TABLE communities (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    settings TEXT NOT NULL,
    live_version INTEGER NOT NULL DEFAULT 0,  -- 0 is the built-in model
    last_version INTEGER NOT NULL DEFAULT 0,
    sequence INTEGER NOT NULL DEFAULT 0,  -- counts every decision, undoing and deletion
    changed_at REAL,
    erased_sequence INTEGER NOT NULL DEFAULT 0,
    learned_sequence INTEGER NOT NULL DEFAULT 0,
    learned_at REAL,
    learning_asked_at REAL,
    learning_note TEXT,
    scored_at REAL,
    storable_at REAL  -- when a comment last came without doNotStore
);

CREATE TABLE keys (
    id TEXT PRIMARY KEY,
    community INTEGER NOT NULL REFERENCES communities ON DELETE CASCADE,
    digest BLOB NOT NULL UNIQUE,
    name TEXT NOT NULL,
    score_only INTEGER NOT NULL,
    created_at REAL NOT NULL
);

CREATE TABLE moderators (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    community INTEGER NOT NULL REFERENCES communities ON DELETE CASCADE,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    password TEXT NOT NULL,
    created_at REAL NOT NULL
);

CREATE TABLE sessions (
    digest BLOB PRIMARY KEY,
    moderator INTEGER NOT NULL REFERENCES moderators ON DELETE CASCADE,
    expires_at REAL NOT NULL
);

CREATE TABLE sign_ins (name BLOB NOT NULL, address TEXT NOT NULL, at REAL NOT NULL);

-- A comment without a decision is in the queue. An edited comment is a second row.
CREATE TABLE comments (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    community INTEGER NOT NULL REFERENCES communities ON DELETE CASCADE,
    id TEXT NOT NULL,  -- the site's own, or empty
    digest BLOB NOT NULL,
    received_at REAL NOT NULL,
    score REAL,
    reason TEXT CHECK (reason IN ('flagged', 'doubtful', 'unsupported')),
    decision TEXT CHECK (decision IN ('approved', 'rejected')),
    teach INTEGER,
    decided_by TEXT,
    decided_at REAL,
    source TEXT,
    sequence INTEGER,
    taught_sequence INTEGER,  -- when a model could first have been fitted on it
    padding BLOB NOT NULL DEFAULT (zeroblob(1024)),
    text TEXT NOT NULL,
    UNIQUE (community, digest, id)
);
CREATE INDEX comments_by_id ON comments (community, id) WHERE id != '';
CREATE INDEX queue ON comments (community, received_at, reason) WHERE decision IS NULL;
CREATE INDEX decisions ON comments (community, sequence, decision, teach)
    WHERE sequence IS NOT NULL;

CREATE TABLE versions (
    community INTEGER NOT NULL REFERENCES communities ON DELETE CASCADE,
    number INTEGER NOT NULL,
    created_at REAL NOT NULL,
    sequence INTEGER NOT NULL,
    tainted INTEGER NOT NULL,  -- fitted on a comment that has since been deleted
    decisions INTEGER NOT NULL,
    agreement REAL NOT NULL,
    built_in_agreement REAL NOT NULL,
    padding BLOB NOT NULL,
    settings TEXT NOT NULL,
    held_out BLOB NOT NULL,
    PRIMARY KEY (community, number)
);

-- Files go by their checksum, so all versions share one copy of a network.
CREATE TABLE files (
    digest TEXT PRIMARY KEY,
    padding BLOB NOT NULL DEFAULT (zeroblob(1024)),
    data BLOB NOT NULL
);
CREATE TABLE version_files (
    community INTEGER NOT NULL,
    version INTEGER NOT NULL,
    name TEXT NOT NULL,
    digest TEXT NOT NULL REFERENCES files,
    PRIMARY KEY (community, version, name),
    FOREIGN KEY (community, version) REFERENCES versions ON DELETE CASCADE
);
CREATE INDEX version_files_by_digest ON version_files (digest);
CREATE TRIGGER drop_unused_file AFTER DELETE ON version_files
WHEN NOT EXISTS (SELECT 1 FROM version_files WHERE digest = old.digest)
BEGIN DELETE FROM files WHERE digest = old.digest; END;

CREATE TRIGGER key_added AFTER INSERT ON keys
BEGIN UPDATE generation SET number = number + 1; END;
CREATE TRIGGER key_removed AFTER DELETE ON keys
BEGIN UPDATE generation SET number = number + 1; END;
CREATE TRIGGER community_added AFTER INSERT ON communities
BEGIN UPDATE generation SET number = number + 1; END;
CREATE TRIGGER community_removed AFTER DELETE ON communities
BEGIN UPDATE generation SET number = number + 1; END;
CREATE TRIGGER community_changed AFTER UPDATE OF settings, live_version ON communities
BEGIN UPDATE generation SET number = number + 1; END;
"""

_EDITS = """
-- Whether the site has since scored another text under this id, stored or not.
ALTER TABLE comments ADD COLUMN edited INTEGER NOT NULL DEFAULT 0;
"""

MIGRATIONS = [_FIRST, _EDITS]
