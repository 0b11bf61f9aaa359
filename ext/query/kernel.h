/* kernel.h - how one of our SQL functions lets a summary compute it, on any thread and without a connection.
 *
 * The planner calls a function once with a pointer as its first argument, and ours fill that in. A function of the host
 * cannot, so it is never taken for ours, whatever its name. */
#pragma once

#include "core/error.h"
#include "core/value.h"

#define ODP_KERNEL_POINTER "odp_kernel " ODP_VERSION

typedef struct odp_kernel odp_kernel;

/* What one thread has for one call in a statement. */
typedef struct odp_kernel_call {
    const odp_kernel *kernel;
    int argument_count;
    void *memo;   /* starts zeroed */
    odp_buf room; /* for the bytes of a result, until the next one */
} odp_kernel_call;

/* After any failure SQLite takes over, and meets it again if it has to. */
struct odp_kernel {
    void *function; /* the user data of the SQL function */
    /* Unless NULL, `open` sets `shared` on the connection's thread. The results stay the same until `close`. */
    odp_status (*open)(odp_kernel *self, sqlite3 *db, odp_error *err);
    void (*close)(void *shared);
    void *shared;

    /* Of a scalar function. */
    odp_status (*compute)(odp_kernel_call *call, const odp_value *arguments, odp_value *result, odp_error *err);
    size_t memo_bytes;
    void (*empty_memo)(void *memo); /* may be NULL */
    bool takes_text;                /* numbers are to be given as the text that SQLite makes of them */
    bool scales_amount;             /* its first argument, and NULL for that never fails */

    /* Of an aggregate of numbers, which may reorder them. The second argument, if it has one, is a constant. */
    odp_status (*summarize)(const odp_kernel *self, double *numbers, size_t count, const odp_value *second,
                            odp_value *result, odp_error *err);
    bool is_exact_sum; /* which a summary adds up itself */
};

/* Where the SQL function is to put its kernel in place of computing anything, or NULL. */
static inline odp_kernel *odp_kernel_wanted(sqlite3_value **arguments)
{
    return sqlite3_value_pointer(arguments[0], ODP_KERNEL_POINTER);
}
