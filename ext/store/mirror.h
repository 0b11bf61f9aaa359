/* mirror.h - opens a mirror file and runs its transactions. */
#pragma once

#include <stdatomic.h>

#include "core/db.h"
#include "core/os/file.h"

enum { ODP_FORMAT = 2, ODP_APPLICATION_ID = 0x4F44504D /* "ODPM" */ };

typedef enum odp_access {
    ODP_ACCESS_READ,   /* sees one state of the file for as long as it is open, and cannot write */
    ODP_ACCESS_WRITE,  /* the only writer: a second one gets ODP_LATER */
    ODP_ACCESS_CREATE, /* the same, making the file if there is none */
} odp_access;

/* What the program that opens a mirror brings to it. */
typedef struct odp_mirror_host {
    odp_cancel cancel;                /* also interrupts SQL */
    int (*register_sql)(sqlite3 *db); /* the modules that read a mirror, and none that reach the network */
} odp_mirror_host;

typedef struct odp_mirror {
    sqlite3 *db;
    const char *path; /* borrowed, as the user spelled it */
    odp_mirror_host host;
    odp_lock *lock;
    int64_t busy_since_ms;
    struct odp_mirror *owner; /* the holder of the lock: itself, unless it came from odp_mirror_join */
    atomic_int writers;       /* in the owner: how many of the connections are in a write transaction */
    bool is_writing;
} odp_mirror;

/* A reader takes an older format as it is, and a writer migrates it. On failure *mirror is NULL. */
odp_status odp_mirror_open(const char *path, odp_access access, odp_mirror_host host, odp_mirror **mirror,
                           odp_error *err);
/* One more connection under a writer's lock, for another thread. Their transactions take turns, each waiting for as
 * long as the others need. Close it before the owner. */
odp_status odp_mirror_join(odp_mirror *owner, odp_cancel cancel, odp_mirror **peer, odp_error *err);
/* The writer leaves the main file whole by itself, if no reader is attached. Accepts NULL. */
void odp_mirror_close(odp_mirror *mirror);

/* Fails unless the attached database is a mirror in a format that we can read. */
odp_status odp_mirror_check_format(sqlite3 *db, const char *database, odp_error *err);

/* A write transaction. One that is not `durable` may be lost, whole, when the power fails. */
odp_status odp_mirror_begin(odp_mirror *mirror, bool durable, odp_error *err);
/* Commits if `rc` is ODP_OK, else rolls back. Returns what came of it. */
odp_status odp_mirror_end(odp_mirror *mirror, odp_status rc, odp_error *err);

/* Gives free pages back to the file system. Failing to is harmless. */
void odp_mirror_shrink(odp_mirror *mirror);
/* The number of the newest sync, or 0. */
odp_status odp_mirror_last_sync(sqlite3 *db, const char *database, int64_t *sync, odp_error *err);
