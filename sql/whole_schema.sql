-- In a scratch database, for one read of an ordinary set. `name` and `content` are hashes of a row's key and values.
CREATE TABLE seen (
    key BLOB PRIMARY KEY, name INTEGER, content INTEGER, offset INTEGER, reply INTEGER
) WITHOUT ROWID;
CREATE TABLE held (id INTEGER PRIMARY KEY, name INTEGER, content INTEGER, cells BLOB);
-- The names in a reply that may have been capped, which a read in ranges of the key has to bring again.
CREATE TABLE expected(name INTEGER PRIMARY KEY);
-- One transaction to the end, or each row would be a commit.
BEGIN;
