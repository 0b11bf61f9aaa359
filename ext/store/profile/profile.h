/* profile.h - what a table's fields hold, found in bounded memory. */
#pragma once

#include "core/texts.h"
#include "core/value.h"
#include "store/tables/table.h"

typedef struct odp_common_value {
    odp_value value;
    int64_t rows;
    bool may_have_more; /* `rows` is only a lower bound */
} odp_common_value;

/* A field of another table that holds this one's values. */
typedef struct odp_join {
    const char *table, *field;
    bool is_key;
    bool is_named_alike; /* it has the same name or label; otherwise only the values speak for it */
    int found;           /* of the values in the sample */
    struct odp_join *next;
} odp_join;

typedef struct odp_field_profile {
    const odp_field *field;
    int64_t nulls, blanks, zeros, filled; /* each row is one of these */
    int64_t distinct;                     /* as count(DISTINCT) has it */
    bool is_distinct_estimated;
    odp_value lowest, highest;   /* of those that are neither NULL nor blank; else NULL */
    odp_common_value *commonest; /* of the filled values; the lower one first among equals */
    int commonest_count;
    bool may_lack_common_values; /* one that is spread thinly over the table may have been missed */

    uint64_t *sample; /* hashes of the distinct filled values */
    int sample_count;
    bool is_sampled; /* there are more than those */
    odp_join *joins; /* the likeliest first */
} odp_field_profile;

/* Starts zeroed, and borrows the table's fields. */
typedef struct odp_table_profile {
    odp_field_profile *fields;
    int count;
    odp_arena arena;
} odp_table_profile;

typedef struct odp_table_profile_request {
    odp_texts fields; /* all if there are none */
    int most_values;
    size_t memory_bytes; /* for exact counts; past it, the fields with the most values get estimates */
    const odp_cancel *cancel;
} odp_table_profile_request;

/* Leaves `joins` to joins.h. Free the profile also after a failure. */
odp_status odp_table_profile_make(const odp_table *table, const odp_table_profile_request *request,
                                  odp_table_profile *profile, odp_error *err);
void odp_table_profile_free(odp_table_profile *profile);

static inline bool odp_field_is_constant(const odp_field_profile *profile)
{
    return profile->distinct == 1 && profile->filled && !profile->nulls;
}
