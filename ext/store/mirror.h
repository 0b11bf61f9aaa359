/* mirror.h - opens a mirror file and runs its transactions. */
#pragma once

#include <stdatomic.h>

#include "core/db.h"
#include "core/os/file.h"
#include "store/format.h"

typedef enum odp_access {
    ODP_ACCESS_READ,   /* sees one state of the file while it is open, and cannot write */
    ODP_ACCESS_WRITE,  /* the only writer: a second one gets ODP_LATER */
    ODP_ACCESS_CREATE, /* the same, making the file if there is none */
    ODP_ACCESS_LABEL,  /* a writer of labels alone, whose transactions take turns with those of another writer */
} odp_access;

/* What the program that opens a mirror brings to it. */
typedef struct odp_mirror_host {
    odp_cancel cancel;                /* also interrupts SQL */
    int (*register_sql)(sqlite3 *db); /* the modules that read a mirror, and none that reach the network */
    int64_t wait_ms;                  /* for which a writer waits for another program's open read */
    bool is_sync;                     /* so that `status` can tell if it had to wait */
    bool owns_empty_file;             /* opening it has made one, whose permissions nobody chose */
    void (*notice)(void *context, const char *text); /* told once what a writer waits for, unless NULL */
    void *notice_context;
} odp_mirror_host;

typedef struct odp_mirror {
    sqlite3 *db;
    const char *path; /* borrowed, as the user spelled it */
    const char *file; /* the same in full */
    odp_mirror_host host;
    odp_lock *lock;
    bool is_guest; /* it writes labels while another process holds the lock */
    bool is_in_wal;
    struct odp_handover *handover;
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
/* Leaves the main file whole by itself, unless another connection is reading an older state. Accepts NULL. */
void odp_mirror_close(odp_mirror *mirror);

/* A write transaction. One that is not `durable` may be lost, whole, when the power fails. */
odp_status odp_mirror_begin(odp_mirror *mirror, bool durable, odp_error *err);
/* Commits if `rc` is ODP_OK, else rolls back. Returns what came of it. */
odp_status odp_mirror_end(odp_mirror *mirror, odp_status rc, odp_error *err);

/* Appends the URI by which SQLite opens any path with an option, such as "mode=ro". */
void odp_mirror_name_uri(const char *path, const char *option, odp_buf *name);

/* Gives free pages back to the file system. Failing to is harmless. */
void odp_mirror_shrink(odp_mirror *mirror);
/* Writes every page anew, outside a transaction. The log then holds the whole mirror. */
odp_status odp_mirror_vacuum(odp_mirror *mirror, odp_error *err);
/* The number of the newest sync, or 0. */
odp_status odp_mirror_last_sync(sqlite3 *db, const char *database, int64_t *sync, odp_error *err);
