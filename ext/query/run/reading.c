#include "query/run/reading.h"

#include "query/run/plan.h"

/* `cells` has ODP_CHUNK_ROWS for each column. */
static odp_status read_chunk(odp_rows *rows, sqlite3_stmt *statement, odp_value *cells, odp_arena *arena,
                             bool *has_more, odp_error *err)
{
    odp_vector vectors[ODP_MOST_OUTPUTS];
    int count = 0;
    odp_arena_reset(arena);
    for (; count < ODP_CHUNK_ROWS && arena->bytes < ODP_BATCH_BYTES; count++) {
        ODP_TRY(odp_db_step(statement, has_more, err));
        if (!*has_more) break;
        for (int i = 0; i < rows->width; i++) {
            odp_value *cell = &cells[i * ODP_CHUNK_ROWS + count];
            ODP_TRY(odp_db_column(statement, i, cell, err));
            if (cell->size && !(cell->bytes = odp_arena_copy(arena, cell->bytes, cell->size)))
                return odp_fail_memory(err);
        }
    }
    for (int i = 0; i < rows->width; i++)
        vectors[i] = (odp_vector){cells + i * ODP_CHUNK_ROWS, odp_own_codes, (uint32_t)count};
    return count ? odp_rows_add(rows, vectors, count, err) : ODP_OK;
}

odp_status odp_rows_read(odp_rows *rows, sqlite3_stmt *statement, odp_budget *budget, int64_t most_rows, odp_error *err)
{
    int width = sqlite3_column_count(statement);
    if (width > ODP_MOST_OUTPUTS) return odp_give_up(err, "it needs more than %d columns", ODP_MOST_OUTPUTS);
    odp_arena arena = {0};
    odp_value *cells = sqlite3_malloc64((size_t)width * ODP_CHUNK_ROWS * sizeof *cells);
    odp_status rc = cells ? odp_rows_start(rows, width, budget, err) : odp_fail_memory(err);
    for (bool has_more = true; rc == ODP_OK && has_more;)
        rc = rows->count > most_rows ? odp_give_up(err, "most of its rows are in a plain table")
                                     : read_chunk(rows, statement, cells, &arena, &has_more, err);
    odp_free(cells);
    odp_arena_free(&arena);
    return rc;
}
