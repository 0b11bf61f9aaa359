#include "store/tables/dependents.h"

#include "sql.h"

enum { TYPE, NAME, SQL, TEXTS_PER_OBJECT };

static odp_status try_reader(sqlite3 *db, const char *const *reader, odp_error *err)
{
    sqlite3_stmt *statement;
    /* Otherwise the quoted name of a field that is gone would pass as a string. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    odp_status rc = odp_db_prepare(db, &statement, err, "SELECT * FROM (%s\n)", reader[SQL]);
    sqlite3_finalize(statement);
    sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 1, NULL);
    return rc;
}

static odp_status refuse_own_columns(const odp_table *table, odp_error *err)
{
    odp_names columns = {0};
    odp_status rc = odp_names_select(table->db, &columns, err, "SELECT name FROM pragma_table_xinfo(%Q)", table->name);
    for (int i = 0; rc == ODP_OK && i < columns.count; i++)
        if (odp_schema_find(&table->schema, columns.items[i]) < 0)
            rc = odp_fail_hint(err, ODP_DECISION,
                               "move it to a table or a view of your own, drop it, and run this again",
                               "the table has to be rebuilt, which would lose your column %s", columns.items[i]);
    odp_names_free(&columns);
    return rc;
}

odp_status odp_dependents_save(const odp_table *table, odp_dependents *saved, odp_error *err)
{
    if (odp_table_is_plain(table)) ODP_TRY(refuse_own_columns(table, err));
    ODP_TRY(odp_names_select(
        table->db, &saved->objects, err,
        "SELECT type, name, sql FROM sqlite_schema WHERE type IN ('index', 'trigger') AND sql IS NOT NULL "
        "AND tbl_name = %Q COLLATE NOCASE AND name NOT IN ('odp_key_%q', 'odp_insert_%q', 'odp_update_%q', "
        "'odp_delete_%q')",
        table->name, table->name, table->name, table->name, table->name));
    return odp_dependents_save_readers(table, saved, err);
}

odp_status odp_dependents_save_readers(const odp_table *table, odp_dependents *saved, odp_error *err)
{
    odp_names *readers = &saved->readers;
    ODP_TRY(odp_names_select(table->db, readers, err,
                             "SELECT 'odp_query', * FROM (%s) UNION ALL SELECT type, name, "
                             "format('SELECT * FROM \"%%w\"', name) FROM sqlite_schema WHERE type = 'view'",
                             odp_sql_stored_queries));
    int working = 0;
    for (int i = 0; i < readers->count; i += TEXTS_PER_OBJECT) {
        if (try_reader(table->db, readers->items + i, err) != ODP_OK) continue;
        memmove(readers->items + working, readers->items + i, TEXTS_PER_OBJECT * sizeof *readers->items);
        working += TEXTS_PER_OBJECT;
    }
    readers->count = working;
    return ODP_OK;
}

odp_status odp_dependents_refuse(const odp_table *table, const odp_dependents *saved, odp_error *err)
{
    if (!saved->objects.count) return ODP_OK;
    odp_buf list = {0};
    for (int i = 0; i < saved->objects.count; i += TEXTS_PER_OBJECT)
        odp_buf_printf(&list, "%s%s %s", i ? ", " : "", saved->objects.items[i + TYPE], saved->objects.items[i + NAME]);
    odp_error_set(err, ODP_DECISION, "a compressed table can have no index or trigger, and this one has %s",
                  odp_buf_text(&list));
    odp_hint(err, "drop what is in the way, or keep %s plain", table->name);
    odp_buf_free(&list);
    return ODP_DECISION;
}

/* SQLite looks into a trigger only when it prepares a statement that would fire it. */
static odp_status try_triggers(const odp_table *table, odp_error *err)
{
    odp_buf sql = {0};
    odp_buf_sql(&sql,
                "EXPLAIN INSERT INTO \"%w\" DEFAULT VALUES; EXPLAIN DELETE FROM \"%w\"; EXPLAIN UPDATE \"%w\" SET ",
                table->name, table->name, table->name);
    for (int i = 0; i < table->schema.count; i++)
        odp_buf_sql(&sql, "%s\"%w\" = NULL", i ? ", " : "", table->schema.fields[i].name);
    odp_status rc = sql.failed ? odp_fail_memory(err) : odp_db_exec(table->db, err, "%s", odp_buf_text(&sql));
    odp_buf_free(&sql);
    return rc;
}

static odp_status would_break(const char *type, const char *name, odp_error *err)
{
    if (err->status != ODP_ERROR) return err->status;
    return odp_fail_hint(err, ODP_DECISION, "change or drop it, then run this again",
                         "your %s %s would no longer work: %s", type, name, err->message);
}

odp_status odp_dependents_restore(const odp_table *table, const odp_dependents *saved, odp_error *err)
{
    for (int i = 0; i < saved->objects.count; i += TEXTS_PER_OBJECT) {
        const char *const *object = saved->objects.items + i;
        sqlite3_stmt *create; /* prepared, so that only the one statement runs, whatever the file has after it */
        if (odp_db_prepare(table->db, &create, err, "%s", object[SQL]) != ODP_OK ||
            odp_db_finish(create, err) != ODP_OK ||
            (strcmp(object[TYPE], "trigger") == 0 && try_triggers(table, err) != ODP_OK))
            return would_break(object[TYPE], object[NAME], err);
    }
    for (int i = 0; i < saved->readers.count; i += TEXTS_PER_OBJECT) {
        const char *const *reader = saved->readers.items + i;
        if (try_reader(table->db, reader, err) != ODP_OK) return would_break(reader[TYPE], reader[NAME], err);
    }
    return ODP_OK;
}

void odp_dependents_free(odp_dependents *saved)
{
    odp_names_free(&saved->objects);
    odp_names_free(&saved->readers);
}
