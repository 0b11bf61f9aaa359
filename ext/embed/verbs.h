/* verbs.h - carries a command out on the engine, as the tool does, and gives what came of it as JSON. */
#pragma once

#include "embed/command.h"

/* What the caller lends. It is all used on one thread, except `cancel`. */
typedef struct odp_errand {
    const odp_command *command;
    odp_engine engine; /* without a mirror */
    odp_cancel cancel;
    void (*begin_table)(void *context, const char *table); /* the context is the watcher's */
    json_t *result;                                        /* an object, which gets the members of its verb */
} odp_errand;

/* It opens the file by itself, so nothing that a host has set on its own connection matters. A table that fails leaves
 * the others to go on, and then the failure that most needs a person is the command's. */
odp_status odp_errand_run(odp_errand *errand, odp_error *err);
