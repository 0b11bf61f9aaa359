/* diagnosis.h - shows what `verify` has found in one table. */
#pragma once

#include "sync/verify/report.h"

odp_status cli_diagnosis_print(const char *table, const odp_diagnosis *diagnosis, odp_error *err);
/* Prints texts that each end with a NUL, indented and one on a line. */
void cli_texts_print(const odp_buf *texts);
