#include "store/history/prune.h"

#include "core/batch.h"
#include "sql.h"
#include "store/record.h"
#include "store/tables/reshape.h"

odp_status odp_prune_history(sqlite3 *db, int64_t sync, odp_error *err)
{
    static const odp_member members[] = {{"sync", 0, ODP_MEMBER_INT}, {0}};
    return odp_record_run(db, odp_sql_prune, members, &sync, err);
}

odp_status odp_prune_repack(odp_table *table, odp_error *err)
{
    int64_t is_loose;
    if (!table->first_sync || odp_table_is_plain(table)) return ODP_OK;
    ODP_TRY(odp_table_require_rows(table, err));
    /* Each rewrite of a block takes a new id, and leaves a gap in the page that it lay in. */
    ODP_TRY(odp_db_int(table->db, &is_loose, err,
                       "SELECT (count(*) - 1) * %d > 1.1 * sum(rows) OR max(block) > 2 * count(*) FROM \"%w_ranges\"",
                       ODP_BATCH_ROWS, table->name));
    return is_loose ? odp_reshape_afresh(table, err) : ODP_OK;
}
