"""The tables, as migrations. A released step never changes: a later release adds another.

Times that people read are ISO 8601 text in UTC; deadlines are Unix seconds. JSON is written by
`serial.to_json`, which keeps each number's digits.
"""

from sqlite_utils import Database, Migrations

migrations = Migrations("islm-watch")

_WATCHES = """
CREATE TABLE watches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    url TEXT NOT NULL DEFAULT '',          -- as configured, with ${NAME} unresolved
    tags TEXT NOT NULL DEFAULT '[]',
    enabled INTEGER NOT NULL DEFAULT 1,
    configured INTEGER NOT NULL DEFAULT 1, -- 0 once it is taken out of the YAML
    status TEXT NOT NULL DEFAULT 'new',    -- 'new', or the last check's status
    reason TEXT,
    status_since TEXT,
    paused INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,   -- broken or unavailable checks in a row
    checks INTEGER NOT NULL DEFAULT 0,     -- the number of the last run
    checked_at TEXT,
    trusted_at TEXT,                       -- the last check that gave records
    changed_at TEXT,
    record_count INTEGER NOT NULL DEFAULT 0,
    rule_version INTEGER,                  -- the active one
    lost_fields TEXT NOT NULL DEFAULT '[]',
    pending_repair INTEGER,                -- the repair that waits for the user
    recent TEXT NOT NULL DEFAULT '',       -- a letter for each recent run, oldest first
    revision INTEGER NOT NULL DEFAULT 0,   -- a result counts only for the revision that it saw
    seq INTEGER NOT NULL DEFAULT 0         -- `clock.seq` when this row was last written
);
CREATE INDEX watches_by_seq ON watches (seq);
CREATE INDEX paused_watches ON watches (id) WHERE paused;

-- Lets a reader fetch only the watches that were written since it last looked.
CREATE TABLE clock (seq INTEGER NOT NULL, removals INTEGER NOT NULL);
INSERT INTO clock VALUES (0, 0);
CREATE TRIGGER on_watch_added AFTER INSERT ON watches BEGIN
    UPDATE clock SET seq = seq + 1;
    UPDATE watches SET seq = (SELECT seq FROM clock) WHERE id = new.id;
END;
CREATE TRIGGER on_watch_written AFTER UPDATE ON watches WHEN new.seq = old.seq BEGIN
    UPDATE clock SET seq = seq + 1;
    UPDATE watches SET seq = (SELECT seq FROM clock) WHERE id = new.id;
END;
CREATE TRIGGER on_watch_removed AFTER DELETE ON watches BEGIN
    UPDATE clock SET seq = seq + 1, removals = removals + 1;
END;

-- What the last checks saw, apart from `watches` so that an overview reads short rows.
CREATE TABLE sightings (
    watch_id INTEGER PRIMARY KEY REFERENCES watches ON DELETE CASCADE,
    settings_digest TEXT,   -- these three describe the last check, and only if it was trusted
    body_digest TEXT,
    validators TEXT,
    good_page INTEGER,      -- the last page that verified
    good_page_at TEXT,
    last_page INTEGER       -- the last page that the site gave, where it did not verify
);

CREATE TABLE verdicts (
    watch_id INTEGER PRIMARY KEY REFERENCES watches ON DELETE CASCADE,
    verdict TEXT NOT NULL
);

CREATE TABLE runs (
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    number INTEGER NOT NULL,
    at TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT,
    rule_version INTEGER,
    record_count INTEGER NOT NULL,
    change_count INTEGER NOT NULL,
    seconds REAL NOT NULL,
    PRIMARY KEY (watch_id, number)
) WITHOUT ROWID;
"""

_DATA = """
CREATE TABLE records (
    id INTEGER PRIMARY KEY,
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    key TEXT NOT NULL,
    position INTEGER,         -- on the page, from 1; NULL once the record is gone
    data TEXT NOT NULL,       -- typed values
    raw TEXT NOT NULL,        -- the page's own text
    first_data TEXT,          -- the values when first seen; NULL while they are still `data`
    first_run INTEGER NOT NULL,
    first_seen TEXT NOT NULL,
    changed_at TEXT,
    gone_at TEXT,
    UNIQUE (watch_id, key)
);
CREATE INDEX current_records ON records (watch_id, position) WHERE position IS NOT NULL;
CREATE INDEX gone_records ON records (watch_id, gone_at) WHERE gone_at IS NOT NULL;

CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    run INTEGER NOT NULL,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    data TEXT NOT NULL,       -- the whole record now; a removed record's last values
    raw TEXT NOT NULL,
    old TEXT NOT NULL,        -- only the fields that differ
    old_raw TEXT NOT NULL,
    slid_off INTEGER NOT NULL DEFAULT 0,
    rule_version INTEGER
);
CREATE INDEX changes_by_watch ON changes (watch_id, id);
CREATE INDEX changes_by_record ON changes (watch_id, key, id);
"""

_RULES = """
CREATE TABLE rule_versions (
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    number INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    origin TEXT NOT NULL,
    spec_digest TEXT NOT NULL,
    rules TEXT NOT NULL,
    rolled_back INTEGER NOT NULL DEFAULT 0,
    left_run INTEGER,         -- the last run before another version took over,
    left_at TEXT,             -- when this one last verified,
    left_records BLOB,        -- and the list at that time, compressed: a rollback returns to it
    PRIMARY KEY (watch_id, number)
);

CREATE TABLE profiles (
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    version INTEGER NOT NULL,
    profile TEXT NOT NULL,
    PRIMARY KEY (watch_id, version)
);

CREATE TABLE repairs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    at TEXT NOT NULL,
    state TEXT NOT NULL,      -- applied, pending, approved, rejected, rolled back, superseded
    decided_at TEXT,
    summary TEXT NOT NULL,
    from_version INTEGER NOT NULL,
    to_version INTEGER,
    fingerprint TEXT NOT NULL,
    page_before INTEGER,
    page_after INTEGER,
    verdict TEXT,
    repair TEXT NOT NULL      -- old and new rules, and the evidence
);
CREATE INDEX repairs_by_watch ON repairs (watch_id, id);

CREATE TABLE rejections (
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (watch_id, fingerprint)
) WITHOUT ROWID;
"""

_PAGES = """
CREATE TABLE pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    digest TEXT NOT NULL,
    fetched_at TEXT NOT NULL,
    documents BLOB NOT NULL,  -- all pages of the list, as MessagePack in zstd
    UNIQUE (watch_id, digest)
);

-- Pages fetched while a watch was broken, which wait to be read with the repaired rules.
CREATE TABLE backlog (
    id INTEGER PRIMARY KEY,
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    page_id INTEGER NOT NULL,
    fetched_at TEXT NOT NULL
);
CREATE INDEX backlog_by_watch ON backlog (watch_id, id);
"""

_MANNERS = """
CREATE TABLE origins (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL       -- its Retry-After and robots.txt
);

CREATE TABLE schedule (
    watch_id INTEGER PRIMARY KEY REFERENCES watches ON DELETE CASCADE,
    next_due REAL NOT NULL,
    plan TEXT NOT NULL,       -- digest of the interval or cron line that gave `next_due`
    settings TEXT NOT NULL,   -- digest of the request and rules; an edit is checked at once
    failures INTEGER NOT NULL DEFAULT 0
);
CREATE TRIGGER on_watch_planned AFTER INSERT ON schedule BEGIN
    UPDATE watches SET seq = seq WHERE id = new.watch_id;
END;
CREATE TRIGGER on_watch_replanned AFTER UPDATE OF next_due ON schedule BEGIN
    UPDATE watches SET seq = seq WHERE id = new.watch_id;
END;
"""

_ALERTS = """
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    destination TEXT NOT NULL,  -- a digest of its settings, never the settings
    label TEXT NOT NULL,        -- its kind and host, or its variable's name
    addressed TEXT NOT NULL,    -- the digests of all that the watch notified at the time
    alert TEXT NOT NULL,
    queued_at TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    due REAL NOT NULL DEFAULT 0
);
CREATE INDEX outbox_by_destination ON outbox (destination, id);
CREATE INDEX outbox_by_watch ON outbox (watch_id, destination, due);

CREATE TABLE alert_state (
    watch_id INTEGER PRIMARY KEY REFERENCES watches ON DELETE CASCADE,
    state TEXT NOT NULL
);

-- No foreign key: this row is how the view of a forgotten watch is found and dropped.
CREATE TABLE views (watch_id INTEGER PRIMARY KEY, name TEXT NOT NULL);
"""

_DIGESTS = """
ALTER TABLE outbox ADD COLUMN held_since REAL;
ALTER TABLE outbox ADD COLUMN held_until REAL;     -- for a digest, or for quiet hours to end
ALTER TABLE outbox ADD COLUMN digest TEXT;         -- the id of the digest that it was released in,
ALTER TABLE outbox ADD COLUMN last_change INTEGER; -- and the newest change at that time
ALTER TABLE outbox ADD COLUMN wait REAL NOT NULL DEFAULT 0;  -- the seconds that lead up to `due`
ALTER TABLE outbox ADD COLUMN aside TEXT;          -- why later alerts may pass it
ALTER TABLE outbox ADD COLUMN reached TEXT NOT NULL DEFAULT '[]';
CREATE INDEX ready_alerts ON outbox (destination, id) WHERE held_until IS NULL;
CREATE INDEX held_alerts ON outbox (held_until) WHERE held_until IS NOT NULL;
CREATE INDEX digests ON outbox (digest, destination, id) WHERE digest IS NOT NULL;

-- Each record's first, lowest and highest values, once a condition has asked for them.
CREATE TABLE extremes (
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    key TEXT NOT NULL,
    last_change INTEGER NOT NULL,
    past TEXT NOT NULL,
    PRIMARY KEY (watch_id, key)
);

CREATE TABLE alerted (
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    alert TEXT NOT NULL,      -- a digest of its `when` and `where`
    key TEXT NOT NULL,
    run INTEGER NOT NULL,
    data TEXT NOT NULL,       -- the record's values when it fired
    PRIMARY KEY (watch_id, alert, key, run)
);

-- What each destination has heard of from the watches that have `dedupe`.
CREATE TABLE announced (
    id INTEGER PRIMARY KEY,
    destination TEXT NOT NULL,
    group_name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    key TEXT NOT NULL,
    run INTEGER NOT NULL,
    data TEXT NOT NULL,
    UNIQUE (destination, group_name, fingerprint, watch_id, key, data)
);
CREATE INDEX announced_by_watch ON announced (watch_id, destination);

-- Records that were left out for an announcement which is not delivered yet, and may never be.
CREATE TABLE twins (
    id INTEGER PRIMARY KEY,
    announcement INTEGER NOT NULL REFERENCES announced ON DELETE CASCADE,
    waits_for INTEGER NOT NULL REFERENCES outbox ON DELETE CASCADE,
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    key TEXT NOT NULL,
    run INTEGER NOT NULL,
    labels TEXT NOT NULL,     -- of the watch's destinations
    alert TEXT NOT NULL,      -- what it would have queued,
    held_since REAL NOT NULL, -- when,
    held_until REAL NOT NULL  -- and for when
);
CREATE INDEX twins_by_announcement ON twins (announcement);
CREATE INDEX twins_by_alert ON twins (waits_for);
"""

_HISTORY = """
ALTER TABLE changes ADD COLUMN position INTEGER;   -- the record's place before the change
ALTER TABLE views ADD COLUMN history TEXT;         -- the name of the watch's second view
ALTER TABLE rule_versions ADD COLUMN replaced_at TEXT;  -- when another version took over
UPDATE rule_versions AS v SET replaced_at = (SELECT min(created_at) FROM rule_versions
    WHERE watch_id = v.watch_id AND number > v.number AND created_at >= v.left_at);

-- The page of each check with changes, for the watches that have `keep_pages`.
CREATE TABLE page_log (
    watch_id INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE,
    fetched_at TEXT NOT NULL,
    page_id INTEGER NOT NULL,
    PRIMARY KEY (watch_id, fetched_at)
) WITHOUT ROWID;
"""

_INBOX = """
ALTER TABLE changes ADD COLUMN seen INTEGER NOT NULL DEFAULT 0;
-- A record that only slid off a rolling list is no news, so it is never unread.
CREATE INDEX unread_changes ON changes (id) WHERE NOT seen AND NOT slid_off;

ALTER TABLE watches ADD COLUMN unread INTEGER NOT NULL DEFAULT 0;
UPDATE watches SET unread = (
    SELECT count(*) FROM changes WHERE watch_id = watches.id AND NOT slid_off);
CREATE TRIGGER on_change_added AFTER INSERT ON changes WHEN NOT new.slid_off BEGIN
    UPDATE watches SET unread = unread + 1 - new.seen WHERE id = new.watch_id;
END;
CREATE TRIGGER on_change_seen AFTER UPDATE OF seen ON changes WHEN NOT new.slid_off BEGIN
    UPDATE watches SET unread = unread + old.seen - new.seen WHERE id = new.watch_id;
END;
CREATE TRIGGER on_change_withdrawn AFTER DELETE ON changes WHEN NOT (old.seen OR old.slid_off) BEGIN
    UPDATE watches SET unread = unread - 1 WHERE id = old.watch_id;
END;
"""

_REACH = """
-- Of a watch with several addresses or `follow`: what each address listed, and which pages are due.
CREATE TABLE reach (
    watch_id INTEGER PRIMARY KEY REFERENCES watches ON DELETE CASCADE,
    oldest_visit INTEGER,     -- when a record's page was longest ago asked for; 0 if one is due
    state TEXT NOT NULL
);
"""


@migrations(name="0001_initial")
def _initial(db: Database) -> None:
    db.executescript(_WATCHES + _DATA + _RULES + _PAGES + _MANNERS + _ALERTS)


@migrations(name="0002_digests_and_history")
def _digests_and_history(db: Database) -> None:
    db.executescript(_DIGESTS + _HISTORY)
    db.executescript(_INBOX)
    db.executescript(_REACH)
