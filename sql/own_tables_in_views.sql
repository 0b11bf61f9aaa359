-- The user's own tables that a view or a stored odp_query may read: each one's name, definition and stored columns.
SELECT own.name, own.sql, (SELECT group_concat(format('"%w"', name)) FROM pragma_table_info(own.name, 'main'))
FROM main.sqlite_schema AS own
WHERE own.type = 'table' AND own.sql LIKE 'CREATE TABLE %'
  AND own.name NOT LIKE 'odp\_%' ESCAPE '\' AND own.name NOT LIKE 'sqlite\_%' ESCAPE '\'
  AND own.name COLLATE NOCASE NOT IN (SELECT name FROM main.odp_tables)
  AND EXISTS (SELECT 1 FROM main.sqlite_schema AS reader
              WHERE (reader.type = 'view' OR reader.sql LIKE 'CREATE VIRTUAL TABLE %odp\_query%' ESCAPE '\')
                AND instr(lower(reader.sql), lower(own.name)));
