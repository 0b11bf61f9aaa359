/* switches.h - the settings that choose among the behaviours that a real gateway may have. */
#ifndef SIM_SWITCHES_H
#define SIM_SWITCHES_H

#include <stdbool.h>
#include <stdio.h>

enum { MAX_SWITCHES = 100, MAX_SWITCH_BYTES = 24 };

/* All zero means every default. A request works on a copy, so a change never splits a reply. */
typedef struct {
    char values[MAX_SWITCHES][MAX_SWITCH_BYTES];
} switches;

/* False for an unknown name or value, which changes nothing. */
bool switches_set(switches *all, const char *name, const char *value);
/* What `name` accepts, for a message; NULL when there is no such switch. */
const char *switches_choices(const char *name);
void switches_print_help(FILE *out);

/* These assert that the switch, and the choice, exist. */
bool switch_is(const switches *all, const char *name, const char *choice);
long long switch_number(const switches *all, const char *name);
const char *switch_text(const switches *all, const char *name);

#endif
