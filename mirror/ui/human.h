/* human.h - quantities as people read them. Each comes back by value: cli_print("%s", cli_size(bytes).text). */
#pragma once

#include <stdint.h>

typedef struct cli_phrase {
    char text[48];
} cli_phrase;

/* 512 B, 3.4 kB, 120 MB */
cli_phrase cli_size(int64_t bytes);
/* 0.2s, 3.1s, 2m05s, 1h12m */
cli_phrase cli_elapsed(int64_t ms);
/* Since a time in UTC as the mirror spells it, and at least 0. -1 for NULL or another text. */
int64_t cli_age_ms(const char *time);
/* just now, 5 minutes ago, 3 days ago */
cli_phrase cli_age(int64_t ms);
/* 1 row, 1204 rows: the noun is given in the singular. */
cli_phrase cli_counted(int64_t count, const char *noun);
