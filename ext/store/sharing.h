/* sharing.h - lets readers and a writer use one mirror at once.
 *
 * That takes WAL mode, and SQLite can only enter it while nobody reads. But a file at rest must not be in WAL mode, or
 * it could not be read from a read-only folder. So a writer enters it, our readers give way for that (handover.h), and
 * the last of our connections to end leaves it. */
#pragma once

#include "store/mirror.h"

/* The busy handler of a mirror's connection. */
int odp_sharing_wait_while_busy(void *mirror, int earlier_calls);

/* Waits for readers that are in the way: for ours without end, and for others as long as the host says. */
odp_status odp_sharing_admit_writer(odp_mirror *mirror, odp_error *err);
/* For a reader whose transaction has begun. */
odp_status odp_sharing_admit_reader(odp_mirror *mirror, odp_error *err);
/* Makes the main file whole by itself, as far as other connections allow. */
void odp_sharing_leave(odp_mirror *mirror);

/* After a first read has failed with *err: succeeds if the main file is whole by itself, and SQLite only lacked the
 * right to make a log beside it. */
odp_status odp_sharing_allow_immutable(const odp_mirror *mirror, odp_error *err);

/* Any thread may call these two. The first also counts a writer that was killed. */
bool odp_sharing_has_writer(const odp_mirror *mirror);
/* Tells writers, until it is released, that this reader is worth waiting for. NULL in a read-only folder. */
odp_lock *odp_sharing_mark_reader(const odp_mirror *mirror);
