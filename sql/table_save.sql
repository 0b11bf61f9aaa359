-- Runs in the transaction that changes the table's rows, so a crash keeps both rows and position, or neither.
INSERT OR REPLACE INTO odp_tables
    (id, name, source, system, storage, apply, filter, state, rows, first_sync, last_sync, synced_at, error, settings,
     layout, path, origin, client, user, token, init_token, init_select, init_filter, patched, filled, contract,
     seen_token, may_repeat, negates, last_step, raw_checksum)
VALUES (nullif(:id, 0), :name, :source, :system, :storage, :apply, :filter, :state, :rows, :first_sync, :last_sync,
        :synced_at, :error, :settings, :layout, :path, :origin, :client, :user, :token, :init_token, :init_select,
        :init_filter, :patched, :filled, :contract, :seen_token, :may_repeat, :negates,
        -- The store keeps these two itself.
        coalesce((SELECT last_step FROM odp_tables WHERE id = :id), 0),
        coalesce((SELECT raw_checksum FROM odp_tables WHERE id = :id), 0))
RETURNING 'odp_tables', *;
