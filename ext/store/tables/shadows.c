#include "store/tables/shadows.h"

#include "core/batch.h"
#include "sql.h"
#include "store/checksum.h"

enum { LAST_KEY, BLOCK, ROWS, CHECKSUM };

bool odp_shadows_has_suffix(const char *suffix)
{
    return sqlite3_stricmp(suffix, "blocks") == 0 || sqlite3_stricmp(suffix, "ranges") == 0;
}

odp_status odp_store_create_shadows(const odp_table *table, odp_error *err)
{
    return odp_db_exec(table->db, err, odp_sql_shadow_schema, table->database, table->name, table->database,
                       table->name);
}

odp_status odp_shadows_drop(const odp_table *table, odp_error *err)
{
    return odp_db_exec(table->db, err,
                       "DROP TABLE IF EXISTS \"%w\".\"%w_blocks\"; DROP TABLE IF EXISTS \"%w\".\"%w_ranges\"",
                       table->database, table->name, table->database, table->name);
}

odp_status odp_shadows_rename(const odp_table *table, const char *name, odp_error *err)
{
    int64_t is_expected;
    ODP_TRY(odp_db_int(table->db, &is_expected, err, "SELECT name = %Q FROM \"%w\".odp_tables WHERE id = %lld", name,
                       table->database, (long long)table->id));
    if (!is_expected)
        return odp_fail_remedy(err, ODP_ERROR, ODP_REMEDY_RENAME_TABLE, "the mirror knows this table by its name");
    return odp_db_exec(table->db, err,
                       "ALTER TABLE \"%w\".\"%w_blocks\" RENAME TO \"%w_blocks\"; "
                       "ALTER TABLE \"%w\".\"%w_ranges\" RENAME TO \"%w_ranges\"",
                       table->database, table->name, name, table->database, table->name, name);
}

odp_status odp_shadows_migrate_to_2(sqlite3 *db, const char *name, odp_error *err)
{
    int64_t found;
    ODP_TRY(odp_db_int(db, &found, err,
                       "SELECT count(*) FROM odp_tables AS t, sqlite_schema AS s WHERE t.name = %Q AND first_sync AND "
                       "storage <> 'plain' AND s.name COLLATE NOCASE IN ('%q_blocks', '%q_ranges')",
                       name, name, name));
    return found == 2 ? odp_db_exec(db, err, odp_sql_migrate_shadows_to_2, name, name, name) : ODP_OK;
}

static odp_status damaged(odp_error *err)
{
    return odp_fail_damaged(err, "the index of the stored blocks is damaged");
}

odp_status odp_shadows_read_range(const odp_table *table, sqlite3_stmt *range, odp_block_place *place,
                                  odp_value *last_key, odp_error *err)
{
    int64_t rows = sqlite3_column_int64(range, ROWS);
    int64_t checksum = table->has_checksums ? sqlite3_column_int64(range, CHECKSUM) : 0;
    *place = (odp_block_place){sqlite3_column_int64(range, BLOCK), (int)rows, (uint32_t)checksum};
    ODP_TRY(odp_db_column(range, LAST_KEY, last_key, err));
    if (last_key->kind != ODP_BLOB || rows < 1 || rows > ODP_BATCH_ROWS) return damaged(err);
    if (table->has_checksums && checksum != odp_checksum_place(last_key, rows, NULL, place->checksum))
        return damaged(err);
    return ODP_OK;
}

static odp_status keep_range(odp_range_list *list, odp_block_place place, const odp_value *key, odp_error *err)
{
    const char *bytes = odp_arena_copy(&list->arena, key->bytes, key->size);
    if (!bytes || !odp_grow(&list->items, &list->capacity, list->count + 1, sizeof *list->items))
        return odp_fail_memory(err);
    list->items[list->count++] = (odp_stored_range){place, odp_bytes(ODP_BLOB, bytes, key->size)};
    return ODP_OK;
}

static odp_status count_rows(const odp_table *table, sqlite3_stmt *ranges, odp_buf *previous, int64_t *rows,
                             odp_range_list *list, odp_error *err)
{
    for (;;) {
        bool found;
        odp_block_place place;
        odp_value key;
        ODP_TRY(odp_db_step(ranges, &found, err));
        if (!found) return ODP_OK;
        ODP_TRY(odp_shadows_read_range(table, ranges, &place, &key, err));
        if (odp_bytes_compare(previous->data, previous->size, key.bytes, key.size) >= 0) return damaged(err);
        previous->size = 0;
        odp_buf_add(previous, key.bytes, key.size);
        ODP_TRY(odp_buf_check(previous, err));
        *rows += place.row_count;
        ODP_TRY(keep_range(list, place, &key, err));
    }
}

void odp_range_list_free(odp_range_list *list)
{
    odp_free(list->items);
    odp_arena_free(&list->arena);
}

odp_status odp_shadows_list_ranges(const odp_table *table, odp_range_list *list, odp_error *err)
{
    sqlite3_stmt *ranges;
    odp_buf previous = {0};
    int64_t rows = 0;
    ODP_TRY(odp_db_prepare(table->db, &ranges, err, "SELECT * FROM \"%w\".\"%w_ranges\" ORDER BY last_key",
                           table->database, table->name));
    odp_status rc = count_rows(table, ranges, &previous, &rows, list, err);
    sqlite3_finalize(ranges);
    odp_buf_free(&previous);
    if (rc != ODP_OK || rows == table->rows) return rc;
    /* A virtual table outlasts the state that it was described from. */
    int64_t expected;
    ODP_TRY(odp_table_read_number(table, "rows", &expected, err));
    return odp_table_check_count(rows, expected, err);
}
