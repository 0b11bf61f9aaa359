-- Turns format 1 into format 2. A new mirror is made the same way, so the two cannot differ.
-- ext/store/format.c then fills in raw_checksum and the checksums of rows.
ALTER TABLE odp_tables ADD COLUMN contract TEXT;
ALTER TABLE odp_tables ADD COLUMN seen_token TEXT;
ALTER TABLE odp_tables ADD COLUMN may_repeat INTEGER NOT NULL DEFAULT 1;
UPDATE odp_tables SET may_repeat = token IS init_token;
ALTER TABLE odp_tables ADD COLUMN negates INTEGER NOT NULL DEFAULT 0;

ALTER TABLE odp_loads ADD COLUMN contract TEXT;
ALTER TABLE odp_loads ADD COLUMN read_at TEXT;
ALTER TABLE odp_loads ADD COLUMN is_reload INTEGER NOT NULL DEFAULT 1;

-- A table's steps form a chain, so that one that is lost is missed.
ALTER TABLE odp_tables ADD COLUMN last_step INTEGER NOT NULL DEFAULT 0;
ALTER TABLE odp_steps ADD COLUMN previous INTEGER NOT NULL DEFAULT 0;
UPDATE odp_tables SET last_step = coalesce((SELECT max(id) FROM odp_steps WHERE table_id = odp_tables.id), 0);
UPDATE odp_steps SET previous = chain.previous
FROM (SELECT id, lag(id, 1, 0) OVER (PARTITION BY table_id ORDER BY id) AS previous FROM odp_steps) AS chain
WHERE chain.id = odp_steps.id;

ALTER TABLE odp_tables ADD COLUMN raw_checksum INTEGER NOT NULL DEFAULT 0;
ALTER TABLE odp_mirror ADD COLUMN checksum INTEGER;
ALTER TABLE odp_tables ADD COLUMN checksum INTEGER;
ALTER TABLE odp_layouts ADD COLUMN checksum INTEGER;
ALTER TABLE odp_syncs ADD COLUMN checksum INTEGER;
ALTER TABLE odp_labels ADD COLUMN checksum INTEGER;
ALTER TABLE odp_steps ADD COLUMN checksum INTEGER;
ALTER TABLE odp_loads ADD COLUMN checksum INTEGER;
ALTER TABLE odp_feeds ADD COLUMN checksum INTEGER;
ALTER TABLE odp_history ADD COLUMN checksum INTEGER;
ALTER TABLE odp_stage ADD COLUMN checksum INTEGER;
UPDATE odp_history SET checksum = odp_place_checksum(id, 0, ops, data);
UPDATE odp_stage SET checksum = odp_place_checksum(id, run, ops, data);
