/* checkup.h - tests a system step by step, with one logon attempt, for `connect` and `doctor`. */
#pragma once

#include "commands/command.h"
#include "odata/http/probe.h"

typedef enum cli_result { CLI_PASSED, CLI_WARNING, CLI_FAILED } cli_result;

/* Start with `hear` and `context` set, and the rest zeroed. */
typedef struct cli_checkup {
    void (*hear)(void *context, const char *step, cli_result result, const char *finding, const char *mend);
    void *context;
    odp_status status; /* of the first step that failed */
} cli_checkup;

void cli_checkup_pass(cli_checkup *checkup, const char *step, const char *format, ...) ODP_PRINTF(3, 4);
void cli_checkup_warn(cli_checkup *checkup, const char *step, const odp_error *err);
/* Returns the status of *err. */
odp_status cli_checkup_fail(cli_checkup *checkup, const char *step, const odp_error *err);

/* Goes from the settings to the catalog, and stops at a step that fails. `given` has the values of an odp_given.
 * Close *client also after a failure. */
odp_status cli_checkup_system(cli_checkup *checkup, const cli_call *call, const char *system, const json_t *given,
                              odp_client **client, odp_error *err);
