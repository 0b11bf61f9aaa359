-- The name and the statement of each odp_query that is stored in the file. The statement is its argument, unquoted.
SELECT name, rtrim(replace(substr(quoted, 2, length(quoted) - 2), '''''', ''''), '; ' || char(9, 10, 13))
FROM (SELECT name, rtrim(substr(rest, instr(rest, '''')), ') ' || char(9, 10, 13)) AS quoted
      FROM (SELECT name, substr(sql, instr(lower(sql), 'odp_query')) AS rest
            FROM main.sqlite_schema
            WHERE sql LIKE 'CREATE VIRTUAL TABLE %USING%odp\_query%(%''%' ESCAPE '\'))
