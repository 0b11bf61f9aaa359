/* catalog.h - the tables, views and functions of the connection, each looked up once for a query. */
#pragma once

#include "query/context.h"
#include "query/kernel.h"

typedef enum odp_affinity {
    ODP_AFFINITY_NONE,
    ODP_AFFINITY_BLOB,
    ODP_AFFINITY_TEXT,
    ODP_AFFINITY_NUMERIC,
    ODP_AFFINITY_INTEGER,
    ODP_AFFINITY_REAL,
    ODP_AFFINITY_UNKNOWN, /* the versions of SQLite differ, or its plans do */
} odp_affinity;

typedef struct odp_typing {
    odp_affinity affinity;
    const char *collation; /* NULL if it has none, and so yields to the other side of a comparison */
    bool is_explicit;      /* from a COLLATE */
} odp_typing;

typedef struct odp_named_column {
    const char *name;
    odp_typing typing;
    bool is_hidden;
} odp_named_column;

typedef enum odp_relation_kind {
    ODP_RELATION_PLAIN,
    ODP_RELATION_COMPRESSED,
    ODP_RELATION_VIRTUAL, /* of any other module */
    ODP_RELATION_FUNCTION,
    ODP_RELATION_VIEW,
} odp_relation_kind;

typedef struct odp_relation {
    odp_relation_kind kind;
    const char *asked_database; /* as it was looked up; may be NULL */
    const char *database, *name;
    const char *sql;           /* that created it */
    const char *module;        /* of a virtual table */
    odp_list columns;          /* odp_named_column; empty until odp_catalog_describe */
    struct odp_stored *stored; /* for the planner */
} odp_relation;

typedef struct odp_function {
    const char *name;
    int argument_count; /* negative for any */
    bool is_aggregate;
    bool is_built_in; /* and not replaced by the host */
    bool is_deterministic, is_harmless;
    bool was_asked;
    odp_kernel *kernel; /* if it is one of ours */
} odp_function;

/* With no database, looks where SQLite would. What no database has is taken for a table-valued function. From here on,
 * the query sees one state of each database that was searched. */
odp_relation *odp_catalog_relation(odp_query *query, const char *database, const char *name);
void odp_catalog_describe(odp_query *query, odp_relation *relation);
/* NULL if there is none. */
const odp_function *odp_catalog_function(odp_query *query, const char *name, int argument_count);

odp_affinity odp_affinity_of_type(const char *declared_type);
