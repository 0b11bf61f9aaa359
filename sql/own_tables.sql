-- The names of the tables that the user has made in a mirror, stored queries too.
SELECT name FROM pragma_table_list
WHERE schema = 'main' AND type IN ('table', 'virtual')
  AND name NOT LIKE 'odp\_%' ESCAPE '\' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
  AND name COLLATE NOCASE NOT IN (SELECT name FROM main.odp_tables)
ORDER BY name;
