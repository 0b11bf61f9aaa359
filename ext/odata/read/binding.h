/* binding.h - what every request for a source's rows carries: a view's parameters, and the service's own options. */
#pragma once

#include "core/buf.h"
#include "core/texts.h"

/* What the user gives beside a source's name, each as NAME=VALUE. Starts zeroed. */
typedef struct odp_inputs {
    odp_texts parameters, options;
} odp_inputs;

/* Starts zeroed, and then adds nothing. */
typedef struct odp_binding {
    odp_inputs inputs; /* in one spelling and order, so that equal requests have equal texts */
    const char *path;  /* what follows the set's name, encoded: (P='x')/Results; or NULL */
} odp_binding;

/* Refuses an option that could override ours, the client, the language or the logon. Options may come from someone
 * else's file. No message repeats a value, which may be a secret. */
odp_status odp_binding_take_options(odp_binding *binding, odp_texts options, odp_arena *arena, odp_error *err);

/* Completes an address whose path ends with the set. Our options replace any of their names that a link has brought.
 * Accepts a NULL binding. */
void odp_binding_apply(const odp_binding *binding, odp_buf *target);
