INSERT OR REPLACE INTO odp_feeds
    (id, table_id, target, kind, sends, step, stage, rows, sync, seq, part, passed, claim, sent_at, batch_name,
     batch_claim, batch_format, batch_rows, batch_compression, batch_clean_names, batch_keyed)
VALUES (nullif(:id, 0), :table_id, :target, :kind, :sends, :step, :stage, :rows, :sync, :seq, :part, :passed, :claim,
        :sent_at, :batch_name, :batch_claim, :batch_format, :batch_rows, :batch_compression, :batch_clean_names,
        :batch_keyed)
RETURNING 'odp_feeds', *;
