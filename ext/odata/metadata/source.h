/* source.h - one entity set, as its service's $metadata describes it. */
#pragma once

#include "core/schema.h"
#include "odata/http/client.h"
#include "odata/read/binding.h"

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

typedef struct odp_parameter {
    const odp_field *field;
    const char *suggestion;      /* its DefaultValue, or empty */
    bool is_optional;            /* it is sent as empty text unless it is given */
    const char *value, *literal; /* as people type it and as OData spells it; NULL unless it is given */
} odp_parameter;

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
    const char *links_set;        /* NULL for a source without delta */
    const char *unused_links_set; /* that of a source which is read as if it had no delta */
    odp_function subscribed;
    odp_function terminate;
    bool requires_filter; /* any at all; a field says whether it has to be named */

    /* Of a view with parameters, `set` takes them and `schema` describes the rows that they lead to. */
    const char *navigation; /* NULL for any other source */
    odp_parameter *parameters;
    int parameter_count;
    odp_schema parameter_fields;
    odp_binding binding; /* for each odp_read */
    odp_arena arena;
} odp_source;

/* `name` is SERVICE/SET, SERVICE alone if it has one data set, or a path; parameters may follow, as in
 * SERVICE/SET(P='x')/Results. Reads $metadata, with retries, and one row if only that can tell which fields are sent.
 * Fails with ODP_USAGE if a parameter has no value. */
odp_status odp_source_open(odp_client *client, const char *name, odp_inputs inputs, odp_source **source,
                           odp_error *err);
/* The same for a source that is only described, and so may lack values. */
odp_status odp_source_describe(odp_client *client, const char *name, odp_inputs inputs, odp_source **source,
                               odp_error *err);
void odp_source_free(odp_source *source); /* accepts NULL */
/* Whether the field is part of a true key. */
bool odp_source_key_has(const odp_source *source, const char *field);
/* A field to suggest where any filter will do. */
const odp_field *odp_source_filter_example(const odp_source *source);
/* The failure for a read that lacks a filter on the `missing` fields; or, if there are none, any filter. */
odp_status odp_source_fail_unfiltered(const odp_source *source, odp_texts missing, odp_error *err);

/* Fails for a name that cannot be a source, such as a URL, and does not repeat what may hold a secret. */
odp_status odp_source_name_check(const char *name, odp_error *err);
