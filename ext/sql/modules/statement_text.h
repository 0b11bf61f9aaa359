/* statement_text.h - reads the findings of store/scan/findings.h from the text of the running statements. */
#pragma once

#include "store/scan/findings.h"

/* Reads the connection's running statements, and the views, tables and triggers that they may use. */
odp_findings_reader odp_findings_read;
