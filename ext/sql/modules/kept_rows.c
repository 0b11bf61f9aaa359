#include "sql/modules/kept_rows.h"

#include "query/run/reading.h"
#include "store/scan/equality_hash.h"

typedef struct odp_column_index {
    int column;
    odp_equality_hasher hasher;
    odp_rows hashes;
    odp_index index;
    struct odp_column_index *older;
} column_index;

odp_status odp_kept_rows_read(odp_kept_rows *kept, sqlite3_stmt *statement, odp_error *err)
{
    return odp_rows_read(&kept->rows, statement, &kept->budget, INT64_MAX, err);
}

static odp_status hash(column_index *own, const odp_value *value, odp_value *hashed, odp_error *err)
{
    uint64_t word = 0;
    if (value->kind != ODP_NULL) ODP_TRY(odp_equality_hash(&own->hasher, value, true, &word, err));
    *hashed = value->kind == ODP_NULL ? *value : odp_int((int64_t)word);
    return ODP_OK;
}

static odp_status build(odp_kept_rows *kept, column_index *own, int column, odp_error *err)
{
    static const int only = 0;
    ODP_TRY(odp_rows_start(&own->hashes, 1, &kept->budget, err));
    for (uint32_t done = 0; done < kept->rows.count; done += ODP_CHUNK_ROWS) {
        odp_value hashed[ODP_CHUNK_ROWS];
        int count = odp_chunk_size(kept->rows.count, done);
        for (int i = 0; i < count; i++)
            ODP_TRY(hash(own, odp_rows_cell(&kept->rows, column, done + 1 + i), &hashed[i], err));
        ODP_TRY(odp_rows_add(&own->hashes, &(odp_vector){hashed, odp_own_codes, (uint32_t)count}, count, err));
    }
    ODP_TRY(odp_index_build(&own->index, &own->hashes, &only, 1, err));
    own->column = column;
    return ODP_OK;
}

odp_status odp_kept_rows_find(odp_kept_rows *kept, sqlite3 *db, int column, sqlite3_value *value, uint32_t *first,
                              const uint32_t **next, odp_error *err)
{
    column_index *own = kept->indexes;
    while (own && own->column != column) own = own->older;
    if (!own) {
        if (!(own = odp_alloc(sizeof *own))) return odp_fail_memory(err);
        *own = (column_index){.column = -1, .hasher = {.db = db}, .older = kept->indexes};
        kept->indexes = own;
        ODP_TRY(build(kept, own, column, err));
    }
    odp_value wanted, hashed;
    if (!odp_value_from_sqlite(value, &wanted)) return odp_fail_memory(err);
    ODP_TRY(hash(own, &wanted, &hashed, err));
    odp_index_find(&own->index, &(odp_vector){&hashed, odp_same_codes, 1}, 1, first);
    *next = own->index.next;
    return ODP_OK;
}

void odp_kept_rows_free(odp_kept_rows *kept)
{
    for (column_index *own = kept->indexes, *older; own; own = older) {
        older = own->older;
        odp_equality_hasher_close(&own->hasher);
        odp_index_free(&own->index);
        odp_rows_free(&own->hashes);
        odp_free(own);
    }
    odp_rows_free(&kept->rows);
    kept->indexes = NULL;
}
