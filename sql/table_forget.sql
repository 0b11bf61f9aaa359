-- All that the mirror knows about a table, apart from its rows.
DELETE FROM odp_history WHERE id IN (
    SELECT h.id FROM odp_steps AS s JOIN odp_history AS h ON h.id BETWEEN s.first_block AND s.last_block
    WHERE s.table_id = :id);
DELETE FROM odp_steps WHERE table_id = :id;
DELETE FROM odp_layouts WHERE table_id = :id;
DELETE FROM odp_stage WHERE owner IN (:id, -:id, :id + (1 << 32), -:id - (1 << 32));
DELETE FROM odp_loads WHERE table_id = :id;
DELETE FROM odp_feeds WHERE table_id = :id;
DELETE FROM odp_fields WHERE table_name = :name;
DELETE FROM odp_raw WHERE table_name = :name;
DELETE FROM odp_tables WHERE id = :id;
