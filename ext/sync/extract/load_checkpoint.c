#include "sync/extract/load_checkpoint.h"

#include "sql.h"
#include "store/record.h"
#include "sync/extract/delta_links.h"

#define MEMBER(name, kind) ODP_MEMBER(sync_pending, name, kind)
static const odp_member members[] = {MEMBER(table_id, INT),
                                     MEMBER(settings, TEXT),
                                     MEMBER(fields, TEXT),
                                     MEMBER(origin, TEXT),
                                     MEMBER(client, TEXT),
                                     MEMBER(user, TEXT),
                                     MEMBER(page_size, INT),
                                     MEMBER(asked_at, INT),
                                     MEMBER(owned_prior, INT),
                                     MEMBER(prior_init, TEXT_OR_NULL),
                                     MEMBER(init_token, TEXT_OR_NULL),
                                     MEMBER(sent_select, TEXT_OR_NULL),
                                     MEMBER(sent_filter, TEXT_OR_NULL),
                                     MEMBER(next, TEXT_OR_NULL),
                                     MEMBER(complete, INT),
                                     MEMBER(token, TEXT_OR_NULL),
                                     MEMBER(rows, INT),
                                     MEMBER(staged, INT),
                                     {0}};

odp_status sync_pending_read(odp_table *table, sync_pending *pending, odp_error *err)
{
    sqlite3_stmt *find;
    bool found;
    *pending = (sync_pending){0};
    ODP_TRY(
        odp_db_prepare(table->db, &find, err, "SELECT * FROM odp_loads WHERE table_id = %lld", (long long)table->id));
    odp_status rc = odp_db_step(find, &found, err);
    if (rc == ODP_OK && found) rc = odp_record_read(find, members, pending, &table->arena, err);
    sqlite3_finalize(find);
    return rc;
}

odp_status sync_pending_save(const odp_table *table, const sync_pending *pending, odp_error *err)
{
    return table->arena.failed ? odp_fail_memory(err)
                               : odp_record_run(table->db, odp_sql_load_save, members, pending, err);
}

odp_status sync_pending_drop(const odp_table *table, odp_error *err)
{
    return odp_db_exec(table->db, err,
                       "DELETE FROM odp_loads WHERE table_id = %lld; DELETE FROM odp_stage WHERE owner = %lld",
                       (long long)table->id, (long long)table->id);
}

bool sync_owns_subscription(const odp_table *table, const sync_pending *pending, const odp_delta_links *links)
{
    if (sync_chain_is_ours(links, table->init_token, table->token) ||
        sync_chain_is_ours(links, pending->init_token, pending->token))
        return true;
    if (!pending->asked_at || pending->init_token) return false;
    /* We asked for an init and were cut off before we could note its token. */
    const odp_delta_link *init = sync_chain_new_init(links, pending->prior_init);
    if (init) return sync_chain_fits_time(init, pending->asked_at);
    /* It never arrived, and the one before it was ours to replace. */
    return pending->owned_prior && sync_chain_is_ours(links, pending->prior_init, NULL);
}

bool sync_has_lapsed(const odp_table *table, const sync_pending *pending, const odp_delta_links *links)
{
    return links->count == 0 && (table->init_token || pending->init_token || pending->owned_prior);
}
