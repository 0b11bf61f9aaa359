#include "sync/apply/key_map.h"

#include "core/key.h"
#include "sql.h"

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

void odp_key_map_free(odp_key_map *map)
{
    sqlite3_finalize(map->put);
    sqlite3_finalize(map->get);
    sqlite3_close(map->db);
    odp_free(map->bits);
    odp_buf_free(&map->key);
    *map = (odp_key_map){0};
}
