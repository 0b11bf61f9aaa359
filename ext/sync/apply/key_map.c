#include "sync/apply/key_map.h"

#include "core/key.h"
#include "sql.h"
#include "store/sort/sorter.h"

enum { HASH_BITS = 23 };

static odp_status open_map(odp_key_map *map, odp_error *err)
{
    if (!(map->bits = odp_alloc((size_t)1 << (HASH_BITS - 3)))) return odp_fail_memory(err);
    ODP_TRY(odp_db_open_scratch(&map->db, err));
    ODP_TRY(odp_db_exec(map->db, err, "BEGIN; %s", odp_sql_key_map_schema));
    ODP_TRY(odp_db_prepare(map->db, &map->put, err, "REPLACE INTO entries VALUES (:key, :value)"));
    return odp_db_prepare(map->db, &map->get, err, "SELECT value FROM entries WHERE key = :key");
}

static size_t bit_of(odp_columns columns, odp_row row)
{
    uint64_t hash = 0;
    for (int i = 0; i < columns.count; i++) {
        odp_value shown = odp_value_shown(odp_row_cell(row, columns.items[i]));
        hash = odp_value_hash(hash, &shown);
    }
    return hash >> (64 - HASH_BITS);
}

static odp_status bind_key(odp_key_map *map, sqlite3_stmt *statement, odp_columns columns, odp_row row, odp_error *err)
{
    sqlite3_reset(map->get);
    map->key.size = 0;
    for (int i = 0; i < columns.count; i++) odp_key_add_value(odp_row_cell(row, columns.items[i]), &map->key);
    ODP_TRY(odp_buf_check(&map->key, err));
    odp_db_bind(statement, ":key", odp_bytes(ODP_BLOB, map->key.data, map->key.size));
    return ODP_OK;
}

odp_status odp_key_map_put(odp_key_map *map, odp_columns columns, odp_row row, odp_value value, odp_error *err)
{
    if (!map->db) ODP_TRY(open_map(map, err));
    size_t bit = bit_of(columns, row);
    map->bits[bit / 8] |= 1U << bit % 8;
    ODP_TRY(bind_key(map, map->put, columns, row, err));
    odp_db_bind(map->put, ":value", value);
    return odp_db_run(map->put, err);
}

odp_status odp_key_map_get(odp_key_map *map, odp_columns columns, odp_row row, odp_value *value, odp_error *err)
{
    size_t bit = bit_of(columns, row);
    bool found = map->db && map->bits[bit / 8] >> bit % 8 & 1;
    *value = (odp_value){0};
    if (found) ODP_TRY(bind_key(map, map->get, columns, row, err));
    if (found) ODP_TRY(odp_db_step(map->get, &found, err));
    return found ? odp_db_column(map->get, 0, value, err) : ODP_OK;
}

typedef struct staging {
    odp_schema schema;
    odp_sorter *sorter;
} staging;

static odp_status open_staging(staging *self, sqlite3 *db, int64_t owner, odp_error *err)
{
    ODP_TRY(odp_schema_add(&self->schema, &(odp_field){.name = "key", .type = ODP_TYPE_BINARY, .key = 1}, err));
    ODP_TRY(odp_schema_add(&self->schema, &(odp_field){.name = "value", .type = ODP_TYPE_BINARY, .slot = 1}, err));
    ODP_TRY(odp_schema_index_keys(&self->schema, err));
    return odp_sorter_open(db, owner, &self->schema, &self->sorter, err);
}

static odp_status close_staging(staging *self, odp_status rc)
{
    odp_sorter_close(self->sorter);
    odp_schema_free(&self->schema);
    return rc;
}

static odp_status stage_entries(sqlite3_stmt *entries, odp_batch *batch, odp_sorter *sorter, int64_t *count,
                                odp_error *err)
{
    for (bool has_row = true; has_row;) {
        odp_value cells[2];
        ODP_TRY(odp_db_step(entries, &has_row, err));
        for (int i = 0; has_row && i < ODP_COUNT(cells); i++) ODP_TRY(odp_db_column(entries, i, &cells[i], err));
        if (has_row) odp_batch_add(batch, cells, 0);
        if (has_row ? !odp_batch_is_full(batch) : !batch->row_count) continue;
        *count += batch->row_count;
        ODP_TRY(odp_batch_seal(batch, err));
        ODP_TRY(odp_sorter_copy(sorter, batch, err));
        odp_batch_clear(batch);
    }
    return odp_sorter_spill(sorter, NULL, err);
}

odp_status odp_key_map_stage(const odp_key_map *map, sqlite3 *db, int64_t owner, int64_t *count, odp_error *err)
{
    staging self = {0};
    sqlite3_stmt *entries = NULL;
    *count = 0;
    if (!map->db) return ODP_OK;
    odp_batch *batch = odp_batch_new(2);
    odp_status rc = batch ? open_staging(&self, db, owner, err) : odp_fail_memory(err);
    if (rc == ODP_OK) rc = odp_db_prepare(map->db, &entries, err, "SELECT key, value FROM entries");
    if (rc == ODP_OK) rc = stage_entries(entries, batch, self.sorter, count, err);
    sqlite3_finalize(entries);
    odp_batch_free(batch);
    return close_staging(&self, rc);
}

odp_status odp_key_map_unstage(odp_key_map *map, sqlite3 *db, int64_t owner, int64_t count, odp_error *err)
{
    staging self = {0};
    odp_stream *entries;
    odp_row row = {0};
    ODP_TRY(open_map(map, err));
    memset(map->bits, 0xFF, (size_t)1 << (HASH_BITS - 3)); /* the hashes are not kept, so each key is looked up */
    odp_status rc = open_staging(&self, db, owner, err);
    if (rc == ODP_OK) odp_sorter_expect(self.sorter, count);
    if (rc == ODP_OK) rc = odp_sorter_finish(self.sorter, &entries, NULL, err);
    while (rc == ODP_OK && (rc = odp_stream_step(entries, &row, err)) == ODP_OK && row.batch) {
        odp_db_bind(map->put, ":key", *odp_row_cell(row, 0));
        odp_db_bind(map->put, ":value", *odp_row_cell(row, 1));
        rc = odp_db_run(map->put, err);
    }
    return close_staging(&self, rc);
}

void odp_key_map_free(odp_key_map *map)
{
    sqlite3_finalize(map->put);
    sqlite3_finalize(map->get);
    sqlite3_close(map->db);
    odp_free(map->bits);
    odp_buf_free(&map->key);
    *map = (odp_key_map){0};
}
