/* package.h - the ZIP archive that a workbook is. A sheet starts with its size and its columns' widths, which are known
 * only at its end. So a member's body is given first: it is compressed on other threads, and waits for its head. */
#pragma once

#include "core/buf.h"

typedef struct xlsx_package xlsx_package;

/* Overwrites the file. On failure *package is NULL. */
odp_status xlsx_package_open(const char *path, xlsx_package **package, odp_error *err);
/* Goes on with the body of the next member. Leaves `xml` empty. */
odp_status xlsx_package_add_body(xlsx_package *package, odp_buf *xml, odp_error *err);
/* Adds a member of under 4 GB: `head`, which is left empty, and then any body that is waiting. */
odp_status xlsx_package_add(xlsx_package *package, const char *name, odp_buf *head, odp_error *err);
/* A hash of the members so far, which ends the file as its comment. The caller keeps the time of writing out of it. */
uint64_t *xlsx_package_stamp(xlsx_package *package);
odp_status xlsx_package_finish(xlsx_package *package, odp_error *err);
/* Accepts NULL. */
void xlsx_package_close(xlsx_package *package);

/* Whether two workbooks say the same, apart from when they were written. Excel drops the stamp when it saves one. */
bool xlsx_have_same_stamp(const char *path, const char *other_path);
