/* store.c - module odp_store: a compressed table. */
#include "sql/errors.h"
#include "sql/modules/block_table.h"
#include "sql/modules/modules.h"
#include "store/format.h"
#include "store/tables/shadows.h"
#include "store/tables/storage.h"

static int disconnect(sqlite3_vtab *base)
{
    odp_vtab_disconnect((odp_vtab *)base);
    odp_free(base);
    return SQLITE_OK;
}

static int open_table(sqlite3 *db, odp_allowance *allowance, const char *const *argv, bool is_new, sqlite3_vtab **out,
                      char **message)
{
    odp_error err;
    odp_vtab *vtab = odp_alloc(sizeof *vtab);
    if (!vtab) return SQLITE_NOMEM;
    int64_t format;
    odp_status rc = odp_format_read(db, argv[1], &format, &err);
    if (rc == ODP_OK) rc = odp_table_load(db, argv[1], argv[2], &vtab->table, &err);
    if (rc == ODP_OK && is_new && vtab->table->rows)
        rc = odp_fail_remedy(&err, ODP_ERROR, ODP_REMEDY_ADD_AGAIN, "only odp-mirror can make %s", argv[2]);
    if (rc == ODP_OK && is_new) rc = odp_store_create_shadows(vtab->table, &err);
    if (rc == ODP_OK) rc = odp_vtab_declare(vtab, db, allowance, &err);
    if (rc != ODP_OK) {
        disconnect(&vtab->base);
        return odp_error_to_sqlite(&err, message);
    }
    *out = &vtab->base;
    return SQLITE_OK;
}

static int create(sqlite3 *db, void *allowance, int argc, const char *const *argv, sqlite3_vtab **out, char **message)
{
    (void)argc;
    return open_table(db, allowance, argv, true, out, message);
}

static int connect(sqlite3 *db, void *allowance, int argc, const char *const *argv, sqlite3_vtab **out, char **message)
{
    (void)argc;
    return open_table(db, allowance, argv, false, out, message);
}

static int destroy(sqlite3_vtab *base)
{
    const odp_table *table = ((odp_vtab *)base)->table;
    odp_error err;
    if (odp_shadows_drop(table, &err) != ODP_OK) return odp_error_to_sqlite(&err, &base->zErrMsg);
    return disconnect(base);
}

static int refuse_write(sqlite3_vtab *base, int argc, sqlite3_value **argv, sqlite3_int64 *rowid)
{
    (void)argc;
    (void)argv;
    (void)rowid;
    sqlite3_free(base->zErrMsg);
    base->zErrMsg = sqlite3_mprintf("%s", ODP_READ_ONLY_MESSAGE);
    return SQLITE_ERROR;
}

static int rename_shadows(sqlite3_vtab *base, const char *name)
{
    const odp_table *table = ((odp_vtab *)base)->table;
    odp_error err;
    odp_status rc = odp_shadows_rename(table, name, &err);
    return rc == ODP_OK ? SQLITE_OK : odp_error_to_sqlite(&err, &base->zErrMsg);
}

static int is_shadow_suffix(const char *suffix)
{
    return odp_shadows_has_suffix(suffix);
}

const sqlite3_module odp_store_module = {.iVersion = 3,
                                         .xCreate = create,
                                         .xConnect = connect,
                                         .xDisconnect = disconnect,
                                         .xDestroy = destroy,
                                         .xUpdate = refuse_write,
                                         .xRename = rename_shadows,
                                         .xShadowName = is_shadow_suffix,
                                         ODP_VTAB_METHODS};
