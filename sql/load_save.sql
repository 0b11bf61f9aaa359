-- Runs in the transaction that stages a page, so a load resumes exactly after the rows that it holds.
INSERT OR REPLACE INTO odp_loads
    (table_id, settings, fields, origin, client, user, page_size, asked_at, owned_prior, prior_init, init_token,
     sent_select, sent_filter, next, complete, token, rows, staged, contract, read_at, is_reload)
VALUES (:table_id, :settings, :fields, :origin, :client, :user, :page_size, :asked_at, :owned_prior, :prior_init,
        :init_token, :sent_select, :sent_filter, :next, :complete, :token, :rows, :staged, :contract, :read_at,
        :is_reload)
RETURNING 'odp_loads', *;
