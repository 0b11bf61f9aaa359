-- The tables that describe a mirror, as format 1 had them. Later formats add to them in migrate_to_N.sql.
-- docs/format.md explains each column.
CREATE TABLE odp_mirror (
    id TEXT NOT NULL,
    pruned_before INTEGER NOT NULL DEFAULT 0
);
INSERT INTO odp_mirror (id) VALUES (lower(hex(randomblob(16))));

CREATE TABLE odp_tables (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL COLLATE NOCASE,
    source TEXT NOT NULL,
    system TEXT NOT NULL,
    storage TEXT NOT NULL,
    apply TEXT NOT NULL,
    filter TEXT,
    state TEXT NOT NULL,
    rows BIGINT NOT NULL,
    first_sync INTEGER NOT NULL,
    last_sync INTEGER NOT NULL,
    synced_at TEXT,
    error TEXT,
    settings TEXT NOT NULL,
    layout INTEGER NOT NULL,
    path TEXT NOT NULL,
    origin TEXT,
    client TEXT,
    user TEXT,
    token TEXT,
    init_token TEXT,
    init_select TEXT,
    init_filter TEXT,
    patched INTEGER NOT NULL,
    filled INTEGER NOT NULL
);

CREATE TABLE odp_fields (
    table_name TEXT NOT NULL COLLATE NOCASE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    sap_type TEXT NOT NULL,
    length INTEGER,
    precision INTEGER,
    scale INTEGER,
    label TEXT NOT NULL,
    is_key INTEGER NOT NULL,
    unit_field TEXT,
    dropped INTEGER NOT NULL,
    PRIMARY KEY (table_name, position)
) WITHOUT ROWID;

CREATE TABLE odp_layouts (
    id INTEGER PRIMARY KEY,
    table_id INTEGER NOT NULL,
    fields TEXT NOT NULL
);

CREATE TABLE odp_raw (
    table_name TEXT NOT NULL COLLATE NOCASE,
    key TEXT NOT NULL,
    field TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (table_name, key, field)
) WITHOUT ROWID;

CREATE TABLE odp_syncs (
    sync INTEGER PRIMARY KEY,
    time TEXT NOT NULL
);

CREATE TABLE odp_labels (
    label TEXT PRIMARY KEY COLLATE NOCASE,
    sync INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE odp_steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    table_id INTEGER NOT NULL,
    sync INTEGER NOT NULL,
    kind TEXT NOT NULL,
    layout_before INTEGER NOT NULL,
    layout_after INTEGER NOT NULL,
    first_block INTEGER NOT NULL,
    last_block INTEGER NOT NULL,
    inserted BIGINT NOT NULL,
    updated BIGINT NOT NULL,
    deleted BIGINT NOT NULL
);

CREATE TABLE odp_history (
    id INTEGER PRIMARY KEY,
    ops BLOB,
    data BLOB NOT NULL
);

CREATE TABLE odp_loads (
    table_id INTEGER PRIMARY KEY,
    settings TEXT NOT NULL,
    fields TEXT NOT NULL,
    origin TEXT NOT NULL,
    client TEXT NOT NULL,
    user TEXT NOT NULL,
    page_size INTEGER NOT NULL,
    asked_at BIGINT NOT NULL,
    owned_prior INTEGER NOT NULL,
    prior_init TEXT,
    init_token TEXT,
    sent_select TEXT,
    sent_filter TEXT,
    next TEXT,
    complete INTEGER NOT NULL,
    token TEXT,
    rows BIGINT NOT NULL,
    staged INTEGER NOT NULL
);

CREATE TABLE odp_feeds (
    id INTEGER PRIMARY KEY,
    table_id INTEGER NOT NULL,
    target TEXT NOT NULL,
    kind TEXT NOT NULL,
    sends TEXT NOT NULL,
    step INTEGER NOT NULL,
    stage INTEGER NOT NULL,
    rows BIGINT NOT NULL,
    sync INTEGER NOT NULL,
    seq BIGINT NOT NULL,
    part BIGINT NOT NULL,
    passed INTEGER NOT NULL,
    claim TEXT,
    sent_at TEXT,
    batch_name TEXT,
    batch_claim TEXT,
    batch_format TEXT,
    batch_rows BIGINT NOT NULL,
    batch_compression INTEGER NOT NULL,
    batch_clean_names INTEGER NOT NULL,
    batch_keyed INTEGER NOT NULL
);

CREATE TABLE odp_stage (
    id INTEGER PRIMARY KEY,
    owner INTEGER NOT NULL,
    run INTEGER NOT NULL,
    ops BLOB,
    data BLOB NOT NULL
);
CREATE INDEX odp_stage_runs ON odp_stage (owner, run);
