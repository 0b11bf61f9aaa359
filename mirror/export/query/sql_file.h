/* sql_file.h - reads SQL as editors save it. */
#pragma once

#include "core/buf.h"

/* Fills an empty buffer from a file, or with a NULL path from standard input. Line ends become \n. Text that is not
 * UTF-8 is ODP_USAGE, unless it is only in comments. */
odp_status export_sql_file_read(const char *path, odp_buf *sql, odp_error *err);
/* Of a place in a text, from 1. */
int export_line_number(const char *text, const char *at);
