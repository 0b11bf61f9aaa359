/* news.h - tells what a run has done to each thing that a project names, in words or under --json as an object. */
#pragma once

#include "commands/command.h"

typedef struct project_news {
    const cli_call *call;
    const char *kind; /* plan, view, check or output */
    const char *name;
    const char *result; /* one word, for programs */
} project_news;

void project_tell(const project_news *news, const char *format, ...) ODP_PRINTF(2, 3);
