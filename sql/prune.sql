-- The state after a sync needs only the steps that came later.
DELETE FROM odp_history WHERE id IN (
    SELECT h.id FROM odp_steps AS s JOIN odp_history AS h ON h.id BETWEEN s.first_block AND s.last_block
    WHERE s.sync <= :sync);
UPDATE odp_steps SET previous = 0 WHERE sync > :sync AND previous IN (SELECT id FROM odp_steps WHERE sync <= :sync)
RETURNING 'odp_steps', *;
UPDATE odp_tables SET last_step = 0 WHERE last_step IN (SELECT id FROM odp_steps WHERE sync <= :sync)
RETURNING 'odp_tables', *;
DELETE FROM odp_steps WHERE sync <= :sync;
DELETE FROM odp_layouts WHERE id NOT IN (
    SELECT layout FROM odp_tables UNION SELECT layout_before FROM odp_steps UNION SELECT layout_after FROM odp_steps);
DELETE FROM odp_labels WHERE sync < :sync;
DELETE FROM odp_syncs WHERE sync < :sync;
UPDATE odp_mirror SET pruned_before = max(pruned_before, :sync)
RETURNING 'odp_mirror', *;
