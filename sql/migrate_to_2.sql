-- Turns format 1 into format 2. A new mirror is made the same way, so the two cannot differ.
ALTER TABLE odp_tables ADD COLUMN contract TEXT;
ALTER TABLE odp_tables ADD COLUMN seen_token TEXT;
ALTER TABLE odp_tables ADD COLUMN may_repeat INTEGER NOT NULL DEFAULT 1;
ALTER TABLE odp_tables ADD COLUMN negates INTEGER NOT NULL DEFAULT 0;

ALTER TABLE odp_loads ADD COLUMN contract TEXT;
ALTER TABLE odp_loads ADD COLUMN read_at TEXT;
ALTER TABLE odp_loads ADD COLUMN is_reload INTEGER NOT NULL DEFAULT 1;

PRAGMA user_version = 2;
