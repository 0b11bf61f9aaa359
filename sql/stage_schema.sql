-- In a scratch database: sorted runs of rows, as a mirror's odp_stage has them.
CREATE TABLE odp_stage (
    id INTEGER PRIMARY KEY,
    owner INTEGER NOT NULL,
    run INTEGER NOT NULL,
    ops BLOB,
    data BLOB NOT NULL,
    checksum INTEGER
);
CREATE INDEX odp_stage_runs ON odp_stage (owner, run);
