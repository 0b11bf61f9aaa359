/* asof.c - module odp_asof: a table as it stood after an earlier sync. Its rows are put into a scratch database when it
 * is first read, and from there they are queried like any compressed table. */
#include "sql/arguments.h"
#include "sql/errors.h"
#include "sql/modules/block_table.h"
#include "sql/modules/modules.h"
#include "store/history/past.h"
#include "store/history/sync_ref.h"
#include "store/tables/shadows.h"
#include "store/tables/storage.h"

typedef struct asof {
    odp_vtab scan;
    sqlite3 *db;
    sqlite3 *scratch;
    odp_allowance *allowance;
    const char *database, *when;
    int64_t sync; /* -1 until `when` is understood */
    odp_arena arena;
} asof;

static odp_status copy_rows(odp_table *copy, odp_stream *rows, odp_error *err)
{
    const odp_storage *storage = &odp_compressed_storage;
    odp_editor *editor;
    const odp_batch *batch;
    ODP_TRY(odp_db_exec(copy->db, err, "BEGIN"));
    copy->has_checksums = true;
    copy->rows = 0;
    ODP_TRY(odp_store_create_shadows(copy, err));
    odp_status rc = storage->edit(copy, &editor, err);
    while (rc == ODP_OK && (rc = rows->next(rows, &batch, err)) == ODP_OK && batch) {
        copy->rows += batch->row_count;
        rc = storage->append(editor, batch, err);
    }
    if (rc == ODP_OK) rc = storage->finish(editor, err);
    storage->close(editor);
    return rc == ODP_OK ? odp_db_exec(copy->db, err, "COMMIT") : rc;
}

static odp_status fill_scratch(asof *self, odp_error *err)
{
    sqlite3_stmt *hold;
    odp_table *table = NULL;
    odp_stream *rows = NULL;
    int64_t step;
    ODP_TRY(odp_hold_mirror(self->db, self->database, &hold, err));
    odp_status rc = odp_table_load(self->db, self->database, self->scan.table->name, &table, err);
    if (rc == ODP_OK && self->sync < 0)
        rc = odp_sync_ref_resolve(self->db, self->database, self->when, ODP_DAY_END, &step, err);
    if (rc == ODP_OK) rc = odp_past_step(table, self->sync, &step, err);
    if (rc == ODP_OK) rc = odp_past_open(table, step, &rows, err);
    if (rc == ODP_OK && (table->id != self->scan.table->id || rows->schema->count != self->scan.table->schema.count))
        rc = odp_fail_hint(err, ODP_ERROR, "drop this table and create it again",
                           "the mirrored table has been replaced");
    if (rc == ODP_OK) rc = odp_db_open_scratch(&self->scratch, err);
    self->scan.table->db = self->scratch;
    if (rc == ODP_OK) rc = copy_rows(self->scan.table, rows, err);
    odp_stream_close(rows);
    odp_table_free(table);
    sqlite3_finalize(hold);
    return rc;
}

static odp_status prepare(odp_vtab *vtab, odp_error *err)
{
    asof *self = (asof *)vtab;
    if (self->scratch) return ODP_OK;
    odp_status rc = fill_scratch(self, err);
    if (rc == ODP_OK) return ODP_OK;
    sqlite3_close(self->scratch);
    self->scratch = NULL;
    return rc;
}

static int disconnect(sqlite3_vtab *base)
{
    asof *self = (asof *)base;
    odp_vtab_disconnect(&self->scan);
    sqlite3_close(self->scratch);
    odp_arena_free(&self->arena);
    odp_free(self);
    return SQLITE_OK;
}

/* Settles which sync is meant, and gives the table the fields that it had then. */
static odp_status look_back(asof *self, odp_table *table, odp_error *err)
{
    int64_t sync;
    int64_t step;
    ODP_TRY(odp_sync_ref_resolve(self->db, table->database, self->when, ODP_DAY_END, &sync, err));
    ODP_TRY(odp_sync_ref_require_kept(self->db, table->database, sync, err));
    /* A table that was not loaded then fails when it is read, so that a query about the others can run. */
    if (table->first_sync && sync >= table->first_sync) {
        ODP_TRY(odp_past_step(table, sync, &step, err));
        odp_schema fields = {0};
        odp_status rc = odp_past_fields(table, step, &fields, err);
        odp_schema_free(rc == ODP_OK ? &table->schema : &fields);
        if (rc != ODP_OK) return rc;
        table->schema = fields;
    }
    self->sync = sync;
    return ODP_OK;
}

/* For a table that has been removed: this fails when it is read, and can be dropped. */
static odp_status stand_in(asof *self, const char *name, odp_error *err)
{
    odp_table *table = self->scan.table = odp_alloc(sizeof *table);
    if (!table) return odp_fail_memory(err);
    table->name = name;
    self->database = "main";
    ODP_TRY(odp_schema_add(&table->schema, &(odp_field){.name = "removed"}, err));
    return odp_vtab_declare(&self->scan, self->db, self->allowance, err);
}

static odp_status set_up(asof *self, int argc, const char *const *argv, bool is_new, odp_error *err)
{
    if (argc != 5)
        return odp_fail_hint(err, ODP_ERROR, "write odp_asof(orders, '2026-11-30')",
                             "odp_asof takes a table and a time");
    const char *name = odp_argument_unquote(argv[3], &self->arena);
    self->when = odp_argument_unquote(argv[4], &self->arena);
    if (self->arena.failed) return odp_fail_memory(err);
    odp_status rc = odp_find_mirrored(self->db, name, &self->scan.table, err);
    if (rc != ODP_OK) return is_new || rc != ODP_ERROR ? rc : stand_in(self, name, err);
    /* One whose state has been pruned must still connect, or it could not be dropped. */
    rc = look_back(self, self->scan.table, err);
    if (rc != ODP_OK && (is_new || (rc != ODP_ERROR && rc != ODP_USAGE))) return rc;
    self->database = self->scan.table->database;
    ODP_TRY(odp_vtab_declare(&self->scan, self->db, self->allowance, err));
    self->scan.table->database = "main"; /* of the scratch database; estimates come from today's blocks */
    return ODP_OK;
}

static int open_table(sqlite3 *db, odp_allowance *allowance, int argc, const char *const *argv, bool is_new,
                      sqlite3_vtab **out, char **message)
{
    odp_error err;
    asof *self = odp_alloc(sizeof *self);
    if (!self) return SQLITE_NOMEM;
    self->db = db;
    self->allowance = allowance;
    self->sync = -1;
    self->scan.prepare = prepare;
    if (set_up(self, argc, argv, is_new, &err) != ODP_OK) {
        disconnect(&self->scan.base);
        return odp_error_to_sqlite(&err, message);
    }
    *out = &self->scan.base;
    return SQLITE_OK;
}

static int create(sqlite3 *db, void *allowance, int argc, const char *const *argv, sqlite3_vtab **out, char **message)
{
    return open_table(db, allowance, argc, argv, true, out, message);
}

static int connect(sqlite3 *db, void *allowance, int argc, const char *const *argv, sqlite3_vtab **out, char **message)
{
    return open_table(db, allowance, argc, argv, false, out, message);
}

const sqlite3_module odp_asof_module = {
    .xCreate = create, .xConnect = connect, .xDisconnect = disconnect, .xDestroy = disconnect, ODP_VTAB_METHODS};
