/* diagnosis.h - shows what `verify` has found in one table. */
#pragma once

#include <jansson.h>

#include "sync/verify/diagnosis.h"

odp_status cli_diagnosis_print(const char *table, const odp_diagnosis *diagnosis, odp_error *err);
/* These give NULL if out of memory. */
json_t *cli_diagnosis_json(const odp_diagnosis *diagnosis);
json_t *cli_foreign_json(const char *text);
/* An array of the texts, each of which ends with a NUL. */
json_t *cli_texts_json(const odp_buf *texts);
/* Prints them indented, one on a line. */
void cli_texts_print(const odp_buf *texts);
