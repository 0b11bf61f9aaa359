-- In a scratch database: what a delta has said about each of SAP's keys.
CREATE TABLE entries (key BLOB PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
