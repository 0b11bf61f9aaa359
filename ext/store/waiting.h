/* waiting.h - a writer that another program's open read keeps out: how long it waits, and the note that a sync leaves
 * beside the mirror meanwhile, since it cannot write to the mirror itself. */
#pragma once

#include "core/calendar.h"
#include "core/error.h"

enum { ODP_USUAL_FILE_WAIT_MS = 10 * 60 * 1000 };

/* Replaces *ms if ODP_FILE_WAIT is set. */
odp_status odp_waiting_read_limit(int64_t *ms, odp_error *err);

/* Failing to leave or drop the note is harmless. An earlier one keeps its time. */
void odp_waiting_note(const char *mirror_path);
void odp_waiting_drop_note(const char *mirror_path);
/* Whether syncs have been kept from starting, and since when in UTC. */
bool odp_waiting_blocked_since(const char *mirror_path, char time[ODP_TIME_TEXT_BYTES]);
