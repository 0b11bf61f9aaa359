/* source.h - describes the tables of the served file as sources. Everything lives in the connection's pool. */
#ifndef SIM_SOURCE_H
#define SIM_SOURCE_H

#include "database.h"
#include "switches.h"

/* Code relies on the order: numbers start at EDM_BYTE, those sent as strings at EDM_INT64. */
typedef enum {
    EDM_STRING,
    EDM_GUID,
    EDM_BINARY,
    EDM_BOOLEAN,
    EDM_DATETIME,
    EDM_DATETIMEOFFSET,
    EDM_TIME,
    EDM_BYTE,
    EDM_SBYTE,
    EDM_INT16,
    EDM_INT32,
    EDM_INT64,
    EDM_DECIMAL,
    EDM_DOUBLE,
    EDM_SINGLE,
} edm_type;

typedef enum { FROM_COLUMN, FROM_CHANGE_MODE, FROM_COUNTER, FROM_ROW_NUMBER } field_origin;

enum { NO_FACET = -1 };

typedef struct {
    const char *column;
    const char *sent;    /* SQL for its value as the gateway sends it */
    const char *name;    /* of the property, or of the member inside `complex` */
    const char *complex; /* the complex property that holds this field, or NULL */
    const char *path;    /* as $select and $filter spell it */
    field_origin origin;
    edm_type type;
    int length; /* MaxLength or Precision */
    int scale;
    bool in_primary_key;
    bool identifies; /* part of the true key, whichever key $metadata shows */
    bool in_key;     /* part of the key that $metadata shows */
    bool nullable;
    bool filterable;
    bool summable;
    bool is_record_mode;
    bool is_alpha; /* digits are stored at full length, and shown without their leading zeros */
    bool required_in_filter;
    const char *from_option; /* the query option that names the earliest date wanted, or NULL */
    const char *label, *unit, *role, *semantics, *display_format, *filter_restriction, *personal; /* each may be NULL */
} field;

typedef enum {
    PROCESS_CDC,
    PROCESS_AFTER_IMAGES,
    PROCESS_ABR,
    PROCESS_ADDITIVE,
    PROCESS_ADDITIVE_COUNTED,
    PROCESS_NONE,
    PROCESS_ORDINARY, /* no ODP source */
} delta_process;

typedef struct source {
    struct source *next;
    const char *table, *service, *set, *description, *key_form;
    const char *links_set, *subscribed_function, *terminate_function;
    delta_process process;
    bool has_rowid;
    bool requires_filter;
    field *fields; /* NULL until source_load_fields */
    int field_count;
    field *parameters; /* columns that choose rows and are in none */
    int parameter_count;
} source;

/* The sources of one service, or of all when `service` is NULL, ordered by service and set. */
source *source_list(database *db, const switches *settings, const char *service);
void source_load_fields(database *db, const switches *settings, source *from);
bool source_has_delta(const source *from);
const field *source_field(const source *from, const char *path); /* NULL when there is none */
/* Whether a $select without blanks names the field; NULL selects all. */
bool field_is_selected(const field *candidate, const char *selection);
const char *edm_type_name(edm_type type);

#endif
