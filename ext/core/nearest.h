/* nearest.h - finds the name that someone most likely meant. */
#pragma once

#include "core/error.h"

/* Start with only `typed` set, then offer each right name. */
typedef struct odp_nearest {
    const char *typed;
    char best[256]; /* empty while nothing is close */
    int distance;
} odp_nearest;

void odp_nearest_offer(odp_nearest *nearest, const char *name);
/* Sets the hint to "did you mean ...?", or when nothing was close to `otherwise`, unless that is NULL. Returns the
 * status of *err. */
odp_status odp_nearest_hint(const odp_nearest *nearest, const char *otherwise, odp_error *err);
