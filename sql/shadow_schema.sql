-- The shadow tables of a compressed table. The placeholders take its database and its name.
-- Each is on one line, so that it is spelled like one that migrate_shadows_to_2.sql has changed.
CREATE TABLE "%w"."%w_blocks" (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE "%w"."%w_ranges" (last_key BLOB PRIMARY KEY, block INTEGER NOT NULL, rows INTEGER NOT NULL, checksum INTEGER) WITHOUT ROWID;
