/* http.h - moves the bytes of requests to one origin. Nothing arrives unless it is asked for, which bounds memory. */
#pragma once

#include "core/buf.h"
#include "odata/config/profile.h"
#include "odata/http/stage.h"

/* What transfers share: connections, TLS sessions and cookies. */
typedef struct odp_http odp_http;
typedef struct odp_transfer odp_transfer;

typedef struct odp_request {
    const char *target; /* the encoded path and query */
    const char *accept;
    const char *prefer; /* these three may be NULL */
    const char *csrf_token;
    const char *form; /* the encoded body of a POST */
    bool post;
    bool once;       /* libcurl must not resend it when a reused connection dies without a reply */
    bool fresh;      /* it changes something in SAP, so it does not risk a connection that has gone stale */
    bool is_private; /* its address may hold values of rows, which no trace shows */
} odp_request;

static inline bool odp_request_wants_json(const odp_request *request)
{
    return request->accept && strcmp(request->accept, "application/json") == 0;
}

/* Zeroed, it is no logon. A request copies what it needs. */
typedef struct odp_credentials {
    const char *user, *password;
    const char *header, *value;
    bool negotiates;
} odp_credentials;

/* Borrows the profile, and `route`, which is one of its two. */
odp_status odp_http_open(odp_profile *profile, const odp_route *route, odp_cancel cancel, odp_http **http,
                         odp_error *err);
void odp_http_close(odp_http *http); /* accepts NULL; its transfers must be closed */

/* Prepares a request whose body will be appended to `body`, which the caller may drain between reads. */
odp_status odp_transfer_open(odp_http *http, const odp_request *request, const odp_credentials *credentials,
                             odp_buf *body, odp_transfer **transfer, odp_error *err);
/* Waits until the body has grown or is complete. */
odp_status odp_transfer_read(odp_transfer *transfer, odp_error *err);
/* Waits until it has that size or is complete. */
odp_status odp_transfer_read_to(odp_transfer *transfer, size_t size, odp_error *err);
/* Where a read has failed; else the last stage. */
odp_stage odp_transfer_stage(const odp_transfer *transfer);
bool odp_transfer_is_complete(const odp_transfer *transfer);
void odp_transfer_close(odp_transfer *transfer); /* accepts NULL */

/* 0 until a reply has begun. */
int odp_transfer_status(const odp_transfer *transfer);
/* The `index`-th header of that name, or NULL. Valid until the next call. */
const char *odp_transfer_header(const odp_transfer *transfer, const char *name, int index);
/* Both are 0 if the reply does not say. */
int64_t odp_transfer_retry_after_ms(const odp_transfer *transfer);
int64_t odp_transfer_date_ms(const odp_transfer *transfer);
/* Overwrites the request's credentials, where the server has repeated them. */
void odp_transfer_redact(const odp_transfer *transfer, char *text, size_t size);
