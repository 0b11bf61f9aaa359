/* source.h - one entity set, as its service's $metadata describes it. */
#pragma once

#include "core/schema.h"
#include "odata/http/client.h"

typedef enum odp_key_form {
    ODP_KEY_TRUE,
    ODP_KEY_EVERY_FIELD, /* no identity at all */
    ODP_KEY_GENERATED,   /* the ID of an aggregating type, whose rows $select regroups */
} odp_key_form;

typedef struct odp_function {
    const char *name;   /* NULL if the service has none for this set, or it is ambiguous which */
    const char *method; /* GET or POST */
} odp_function;

/* A property that has no column. */
typedef struct odp_omission {
    const char *path;
    const char *reason; /* such as "it is a collection" */
    struct odp_omission *next;
} odp_omission;

typedef struct odp_source {
    const char *name; /* a spelling that odp_source_open takes, and that names the set: ZSD_SRV/EntityOf2LIS_11_VAITM */
    const char *root; /* the service's path, with no slash at the end */
    const char *set;
    /* All properties in SAP's order, complex ones flattened, the ODQ_ pair included and marked by role.
     * Key flags are set only for ODP_KEY_TRUE, and never on the ODQ_ pair. Types are odp_field_default_type. */
    odp_schema schema;
    odp_omission *omitted; /* the first of a list, which lies in the schema's arena; or NULL */
    odp_key_form key_form;
    bool is_odp;
    const char *links_set; /* NULL for a source without delta */
    odp_function subscribed;
    odp_function terminate;
    odp_arena arena;
} odp_source;

/* `name` is SERVICE/SET, SERVICE alone if it has one data set, or a path. Reads $metadata, with retries, and
 * one row if only that can tell which fields are sent. */
odp_status odp_source_open(odp_client *client, const char *name, odp_source **source, odp_error *err);
void odp_source_free(odp_source *source); /* accepts NULL */
/* Whether the field is part of a true key. */
bool odp_source_key_has(const odp_source *source, const char *field);

/* Fails for a name that cannot be a source, such as a URL, and does not repeat what may hold a secret. */
odp_status odp_source_name_check(const char *name, odp_error *err);
