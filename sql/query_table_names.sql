-- What a query may have meant by a table that does not exist.
SELECT name FROM pragma_table_list WHERE type <> 'shadow';
