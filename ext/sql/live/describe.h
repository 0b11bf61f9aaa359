/* describe.h - the fields of a source as rows, for odp_describe and for the tool. */
#pragma once

#include "odata/metadata/source.h"
#include "sql/live/listed.h"

enum {
    ODP_DESCRIBE_FIELD,
    ODP_DESCRIBE_LABEL,
    ODP_DESCRIBE_TYPE,
    ODP_DESCRIBE_KEY,
    ODP_DESCRIBE_FILTER,
    ODP_DESCRIBE_UNIT,
    ODP_DESCRIBE_MEASURE,
    ODP_DESCRIBE_SAP_TYPE,
    ODP_DESCRIBE_COLUMNS,
};
extern const odp_listed_column odp_describe_columns[ODP_DESCRIBE_COLUMNS];

/* A row for each column that a table of the source has. The stream borrows the source. */
odp_status odp_describe_open(odp_source *source, odp_stream **stream, odp_error *err);
/* A row for each of these fields, which it borrows. */
odp_status odp_describe_fields_open(const odp_schema *fields, odp_stream **stream, odp_error *err);
