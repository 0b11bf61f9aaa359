/* error.h - a status for the program and a message for the person. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/remedy.h"

#if defined(__MINGW32__) && !defined(__clang__)
#define ODP_PRINTF(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#else
#define ODP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#endif

#define ODP_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Up to ODP_DIFFERENT these are the tool's exit codes. */
typedef enum odp_status {
    ODP_OK,
    ODP_ERROR,
    ODP_USAGE,
    ODP_AUTH,
    ODP_LATER,
    ODP_DECISION,
    ODP_DIFFERENT,
    ODP_NOMEM,
    ODP_CORRUPT,
    ODP_INTERRUPTED,
} odp_status;

/* Why a request failed, for code that decides whether to repeat it. */
typedef enum odp_cause {
    ODP_CAUSE_NONE,
    ODP_CAUSE_TRANSIENT,   /* unreachable, cut off, timed out, 429, or 5xx without an OData body */
    ODP_CAUSE_DUMP,        /* 500 with an OData body: worth one more try */
    ODP_CAUSE_CANNOT_OPEN, /* RSODP_ODATA/013: busy, or a stale token */
    ODP_CAUSE_PAGE_GONE,   /* SAP no longer has the page that a next link names */
    ODP_CAUSE_REJECTED,    /* any other 400 */
    ODP_CAUSE_NOT_FOUND,   /* no such service or set */
} odp_cause;

typedef struct odp_error {
    odp_status status;
    odp_cause cause;
    int64_t retry_after_ms; /* 0 unless the server named a wait */
    char message[1536];     /* one line, free of control characters */
    size_t quoted_bytes;    /* at the end of the message: words or bytes of a reply, which may show data */
    odp_remedy remedy;      /* the next step, where front ends word it differently */
    char subject[160];      /* the name of what the remedy is about, such as a system; or empty */
    const char *setting;    /* the static name of the setting that the remedy changes; or NULL */
    char hint[512];         /* or else that step in words, or empty */
} odp_error;

/* A front end's words for the next step after an error. They may lie in `room`, which has ODP_HINT_BYTES. */
typedef const char *odp_wording(const odp_error *err, char *room);
enum { ODP_HINT_BYTES = 768 };

/* Lets long work be stopped from outside. Zeroed, it never stops anything. */
typedef struct odp_cancel {
    bool (*requested)(void *context);
    void *context;
} odp_cancel;

#define ODP_TRY(call)                        \
    do {                                     \
        odp_status tried_ = (call);          \
        if (tried_ != ODP_OK) return tried_; \
    } while (0)

void odp_error_set(odp_error *err, odp_status status, const char *format, ...) ODP_PRINTF(3, 4);

/* Replaces all of *err and yields `status`. A macro, so that the analyzer sees which status comes back. */
#define odp_fail(err, status, ...) (odp_error_set(err, status, __VA_ARGS__), (odp_status)(status))
#define odp_fail_memory(err) odp_fail(err, ODP_NOMEM, "out of memory")
/* odp_fail with a fixed next step. */
#define odp_fail_hint(err, status, hint, ...) \
    (odp_error_set(err, status, __VA_ARGS__), odp_hint(err, "%s", hint), (odp_status)(status))

#define odp_fail_remedy(err, status, remedy, ...) \
    (odp_error_set(err, status, __VA_ARGS__), odp_set_remedy(err, remedy), (odp_status)(status))

/* Put "context: " before the message, or replace the next step. All return the status that *err has. */
odp_status odp_context(odp_error *err, const char *format, ...) ODP_PRINTF(2, 3);
odp_status odp_hint(odp_error *err, const char *format, ...) ODP_PRINTF(2, 3);
odp_status odp_set_remedy(odp_error *err, odp_remedy remedy);
odp_status odp_set_remedy_for(odp_error *err, odp_remedy remedy, const char *subject, const char *setting);

odp_status odp_cancel_check(const odp_cancel *cancel, odp_error *err);

/* Overwrites control characters with blanks, so that foreign text cannot steer a terminal. */
void odp_blank_controls(char *text);
