/* format.h - tells which format a mirror has, and brings it to the current one. */
#pragma once

#include "core/db.h"

enum { ODP_FORMAT = 2, ODP_APPLICATION_ID = 0x4F44504D /* "ODPM" */ };

/* Fails unless the attached database is a mirror in a format that we can read. */
odp_status odp_format_read(sqlite3 *db, const char *database, int64_t *format, odp_error *err);
/* Whether the file's header names the current format. */
odp_status odp_format_is_current(sqlite3 *db, bool *is_current, odp_error *err);

/* Both run in the caller's transaction, and need odp_checksum_register. The first takes an empty database. */
odp_status odp_format_create(sqlite3 *db, odp_error *err);
odp_status odp_format_migrate(sqlite3 *db, odp_error *err);
