-- One step of a table's history. Its sync takes the time of its latest step, and is never older than the sync before.
INSERT INTO odp_steps
    (table_id, sync, kind, layout_before, layout_after, first_block, last_block, inserted, updated, deleted, previous)
VALUES (:table_id, :sync, :kind, :layout_before, :layout_after, :first_block, :last_block, :inserted, :updated,
        :deleted, (SELECT last_step FROM odp_tables WHERE id = :table_id))
RETURNING 'odp_steps', *;
UPDATE odp_tables SET last_step = last_insert_rowid() WHERE id = :table_id
RETURNING 'odp_tables', *;
INSERT OR REPLACE INTO odp_syncs (sync, time)
VALUES (:sync, max(datetime('now'), coalesce((SELECT time FROM odp_syncs ORDER BY sync DESC LIMIT 1), '')))
RETURNING 'odp_syncs', *;
