-- Runs in the transaction that changes the table's rows, so a crash keeps both rows and position, or neither.
INSERT OR REPLACE INTO odp_tables
VALUES (nullif(:id, 0), :name, :source, :system, :storage, :apply, :filter, :state, :rows, :first_sync, :last_sync,
        :synced_at, :error, :settings, :layout, :path, :origin, :client, :user, :token, :init_token, :init_select,
        :init_filter, :patched, :filled, :contract, :seen_token, :may_repeat, :negates);
