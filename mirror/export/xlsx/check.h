/* check.h - reads a workbook back. libxlsxwriter packs whatever its temporary files hold, without looking whether
 * they were written in full, so a full disk would give a sound archive with a cut sheet. */
#pragma once

#include <stdbool.h>

/* Whether each member of the archive unpacks to well-formed XML. */
bool xlsx_is_whole(const char *path);
