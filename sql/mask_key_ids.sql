-- The ids of the keys that any table, earlier state or pending load is masked with. There should be one at most.
SELECT DISTINCT field.value ->> 'mask_key'
FROM (SELECT fields FROM odp_layouts UNION ALL SELECT fields FROM odp_loads) AS layout, json_each(layout.fields) AS field
WHERE instr(layout.fields, '"mask_key"') AND field.value ->> 'mask_key' IS NOT NULL;
