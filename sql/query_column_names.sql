-- What a query may have meant by a column that does not exist: the columns of the tables that its text mentions.
SELECT columns.name
FROM pragma_table_list AS tables, pragma_table_info(tables.name, tables.schema) AS columns
WHERE tables.type <> 'shadow' AND instr(lower(:sql), lower(tables.name));
