#include "sql/errors.h"

#include "core/sqlite.h"

/* Only the remedies that a statement can meet. */
static const char *next_step(const odp_error *err)
{
    switch (err->remedy) {
    case ODP_REMEDY_NAME_A_MIRROR: return "open a file that odp-mirror add has made";
    case ODP_REMEDY_LIST_TABLES: return "SELECT name FROM odp_tables lists its tables";
    case ODP_REMEDY_LIST_FIELDS: return "odp_describe lists the fields of a source";
    case ODP_REMEDY_LOAD_FIRST: return "run odp-mirror sync to load it";
    case ODP_REMEDY_RESTORE_NAME: return "give it back its name, or run odp-mirror remove and add it again";
    default: return err->hint;
    }
}

int odp_error_to_sqlite(const odp_error *err, char **message)
{
    const char *step = next_step(err);
    sqlite3_free(*message);
    *message = sqlite3_mprintf("%s%s%s", err->message, *step ? "; " : "", step);
    switch (err->status) {
    case ODP_NOMEM: return SQLITE_NOMEM;
    case ODP_CORRUPT: return SQLITE_CORRUPT_VTAB;
    case ODP_INTERRUPTED: return SQLITE_INTERRUPT;
    default: return SQLITE_ERROR;
    }
}
