/* arguments.h - what stands between the parentheses of USING odp(...). */
#pragma once

#include "core/amounts.h"
#include "odata/read/binding.h"

typedef struct odp_live_arguments {
    const char *source;
    const char *system;
    int64_t page_size;
    odp_form amounts; /* ODP_FORM_OPEN unless it is given */
    odp_inputs inputs;
    const char *request; /* the source with its inputs: what a connection allows */
} odp_live_arguments;

/* The texts live in the arena. No message repeats the value of an option, which may be a secret. */
odp_status odp_live_arguments_parse(int count, const char *const *texts, odp_arena *arena,
                                    odp_live_arguments *arguments, odp_error *err);
