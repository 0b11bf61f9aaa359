/* handover.h - lets a reader give way to a writer and still keep its state.
 *
 * Outside WAL mode a reader's lock keeps every writer out, and a reader may be held up for hours by whoever takes its
 * output. So a thread watches for a writer. If one comes, it copies the file to a temporary one, turns the connection's
 * reads to that copy and gives up the lock. A reader that meets no writer writes nothing. */
#pragma once

#include "store/mirror.h"

typedef struct odp_handover odp_handover;

/* The connection must have a read transaction open, not in WAL mode. On failure *handover is NULL. */
odp_status odp_handover_start(odp_mirror *reader, odp_handover **handover, odp_error *err);
/* The connection must read nothing after this. Accepts NULL. */
void odp_handover_stop(odp_handover *handover);
