#include "sync/extract/load_checkpoint.h"

#include "sql.h"
#include "store/record.h"
#include "sync/extract/delta_links.h"

#define MEMBER(name, kind) ODP_MEMBER(odp_checkpoint, name, kind)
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
                                     MEMBER(contract, TEXT_OR_NULL),
                                     MEMBER(read_at, TEXT_OR_NULL),
                                     MEMBER(is_reload, INT),
                                     {0}};

odp_status odp_checkpoint_read(odp_table *table, odp_checkpoint *checkpoint, odp_error *err)
{
    sqlite3_stmt *find;
    bool found;
    *checkpoint = (odp_checkpoint){0};
    ODP_TRY(
        odp_db_prepare(table->db, &find, err, "SELECT * FROM odp_loads WHERE table_id = %lld", (long long)table->id));
    odp_status rc = odp_db_step(find, &found, err);
    if (rc == ODP_OK && found) rc = odp_record_read(find, members, checkpoint, &table->arena, err);
    sqlite3_finalize(find);
    return rc;
}

odp_checkpoint odp_checkpoint_without_pages(odp_checkpoint checkpoint)
{
    checkpoint.next = NULL;
    checkpoint.complete = checkpoint.rows = checkpoint.staged = 0;
    return checkpoint;
}

odp_status odp_checkpoint_save(const odp_table *table, const odp_checkpoint *checkpoint, odp_error *err)
{
    return table->arena.failed ? odp_fail_memory(err)
                               : odp_record_run(table->db, odp_sql_load_save, members, checkpoint, err);
}

odp_status odp_checkpoint_drop(const odp_table *table, odp_error *err)
{
    return odp_db_exec(table->db, err,
                       "DELETE FROM odp_loads WHERE table_id = %lld; DELETE FROM odp_stage WHERE owner IN (%lld, %lld)",
                       (long long)table->id, (long long)table->id, (long long)-table->id);
}

bool odp_owns_subscription(const odp_table *table, const odp_checkpoint *checkpoint, const odp_delta_links *links)
{
    if (odp_links_is_ours(links, table->init_token, table->token) ||
        odp_links_is_ours(links, NULL, table->seen_token) ||
        odp_links_is_ours(links, checkpoint->init_token, checkpoint->token))
        return true;
    if (!checkpoint->asked_at || checkpoint->init_token) return false;
    /* We asked for an init and were cut off before we could note its token. */
    const odp_delta_link *init = odp_links_new_init(links, checkpoint->prior_init);
    if (init) return odp_links_fits_time(init, checkpoint->asked_at);
    /* It never arrived, and the one before it was ours to replace. */
    return checkpoint->owned_prior && odp_links_is_ours(links, checkpoint->prior_init, NULL);
}

bool odp_has_lapsed(const odp_table *table, const odp_checkpoint *checkpoint, const odp_delta_links *links)
{
    return links->count == 0 && (table->init_token || checkpoint->init_token || checkpoint->owned_prior);
}
