/* about.h - what a workbook records of the mirror that it came from. People pass workbooks on, so this names no
 * address, user, position or folder, and repeats no error message. */
#pragma once

#include "commands/command.h"
#include "export/export.h"

typedef struct cli_about {
    export_about about;
    const cli_call *call;
    sqlite3 *db;
} cli_about;

cli_about cli_about_of(const cli_call *call, sqlite3 *mirror);
