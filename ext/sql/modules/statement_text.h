/* statement_text.h - reads the findings of store/scan/findings.h from the text of the running statements. */
#pragma once

#include "core/texts.h"
#include "store/scan/findings.h"

/* Lists the SQL of the connection's running statements. Returns whether one of them writes. */
bool odp_running_statements(sqlite3 *db, odp_texts *texts, odp_arena *arena);

/* Reads the connection's running statements, and the views, tables and triggers that they may use. */
odp_findings_reader odp_findings_read;
