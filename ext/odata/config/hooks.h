/* hooks.h - how a client reaches the person who runs it. Zeroed, it logs nothing and asks nothing. */
#pragma once

#include "core/buf.h"

/* Clones call these from their own threads. */
typedef struct odp_hooks {
    /* One line about a request or reply, free of secrets. */
    void (*trace)(const char *line);
    /* Appends a secret that the person types. It appends nothing if there is nobody to ask. */
    odp_status (*prompt)(const char *question, odp_buf *answer, odp_error *err);
    bool skips_vault;   /* the secret that it keeps is about to be replaced */
    bool retests_logon; /* the person asks for one more try of a secret that was refused */
} odp_hooks;
