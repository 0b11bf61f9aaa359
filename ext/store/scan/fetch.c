#include "store/scan/fetch.h"

#include "store/damage.h"

odp_status odp_fetcher_reach(odp_fetcher *fetcher, int64_t id, odp_block_bytes *bytes, odp_error *err)
{
    const odp_table *table = fetcher->table;
    int code = SQLITE_OK;
    if (!fetcher->blob) {
        char *name = sqlite3_mprintf("%s_blocks", table->name);
        code = name ? sqlite3_blob_open(table->db, table->database, name, "data", id, 0, &fetcher->blob) : SQLITE_NOMEM;
        sqlite3_free(name);
    } else if (fetcher->id != id) {
        code = sqlite3_blob_reopen(fetcher->blob, id);
    }
    if (code != SQLITE_OK) {
        odp_status rc = code == SQLITE_ERROR ? odp_fail_damaged(err, "a stored block is missing")
                                             : odp_db_fail(table->db, code, err);
        odp_fetcher_rest(fetcher);
        return rc;
    }
    fetcher->id = id;
    *bytes = (odp_block_bytes){.blob = fetcher->blob, .size = (size_t)sqlite3_blob_bytes(fetcher->blob)};
    return ODP_OK;
}

odp_status odp_fetcher_open(odp_fetcher *fetcher, odp_block_place place, odp_block *block, odp_arena *arena,
                            odp_block_bytes *bytes, odp_error *err)
{
    ODP_TRY(odp_fetcher_reach(fetcher, place.id, bytes, err));
    ODP_TRY(odp_block_open(block, bytes, arena, err));
    if (block->row_count != place.row_count || (fetcher->table->has_checksums && block->checksum != place.checksum))
        return odp_fail_damaged(err, "a stored block is damaged, or belongs elsewhere");
    return ODP_OK;
}

void odp_fetcher_rest(odp_fetcher *fetcher)
{
    sqlite3_blob_close(fetcher->blob);
    fetcher->blob = NULL;
}
