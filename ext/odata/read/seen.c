#include "odata/read/seen.h"

#include "sql.h"

odp_status odp_seen_open(odp_seen *seen, sqlite3 *db, odp_error *err)
{
    ODP_TRY(odp_db_prepare(db, &seen->find, err, "%s", odp_sql_whole_seen_find));
    return odp_db_prepare(db, &seen->save, err, "%s", odp_sql_whole_seen_save);
}

void odp_seen_close(odp_seen *seen)
{
    sqlite3_finalize(seen->find);
    sqlite3_finalize(seen->save);
    odp_buf_free(&seen->highest);
}

static bool is_past_all(const odp_seen *seen, const odp_buf *key)
{
    return odp_bytes_compare(key->data, key->size, seen->highest.data, seen->highest.size) > 0;
}

static odp_sighting find_in_bookmark(const odp_bookmark *at, odp_row_id id)
{
    for (int i = 0; i < at->row_count; i++)
        if (at->rows[i].name == id.name)
            return (odp_sighting){
                .is_known = true, .content = at->rows[i].content, .offset = at->offset - at->row_count + i};
    return (odp_sighting){.content = id.content};
}

odp_status odp_seen_find(odp_seen *seen, const odp_buf *key, odp_row_id id, odp_sighting *found, odp_error *err)
{
    bool has_row = false;
    if (!is_past_all(seen, key)) {
        odp_db_bind(seen->find, ":key", odp_bytes(ODP_BLOB, key->data, key->size));
        ODP_TRY(odp_db_step(seen->find, &has_row, err));
    }
    if (!has_row) {
        *found = find_in_bookmark(&seen->resumed, id);
        return ODP_OK;
    }
    *found = (odp_sighting){.is_known = true,
                            .content = (uint64_t)sqlite3_column_int64(seen->find, 0),
                            .offset = sqlite3_column_int64(seen->find, 1),
                            .reply = sqlite3_column_int64(seen->find, 2)};
    return odp_db_run(seen->find, err);
}

odp_status odp_seen_save(odp_seen *seen, const odp_buf *key, odp_row_id id, const odp_sighting *sighting,
                         odp_error *err)
{
    if (is_past_all(seen, key)) {
        seen->highest.size = 0;
        odp_buf_add(&seen->highest, key->data, key->size);
        ODP_TRY(odp_buf_check(&seen->highest, err));
    }
    odp_db_bind(seen->save, ":key", odp_bytes(ODP_BLOB, key->data, key->size));
    odp_db_bind_int(seen->save, ":name", (int64_t)id.name);
    odp_db_bind_int(seen->save, ":content", (int64_t)sighting->content);
    odp_db_bind_int(seen->save, ":offset", sighting->offset);
    odp_db_bind_int(seen->save, ":reply", sighting->reply);
    return odp_db_run(seen->save, err);
}
