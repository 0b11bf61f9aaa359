#include "store/profile/profile.h"

#include "store/profile/census.h"
#include "store/profile/survey.h"

typedef struct counting {
    odp_census *censuses;
    int count;
    size_t memory_bytes;
} counting;

static bool count_column(void *context, int place, const odp_column *column, int row_count)
{
    return odp_census_add(&((counting *)context)->censuses[place], column, row_count);
}

static bool keep_to_memory(void *context)
{
    const counting *self = context;
    for (;;) {
        size_t total = 0;
        odp_census *largest = self->censuses;
        for (odp_census *census = self->censuses; census < self->censuses + self->count; census++) {
            total += odp_census_spare_bytes(census);
            if (odp_census_spare_bytes(census) > odp_census_spare_bytes(largest)) largest = census;
        }
        if (total <= self->memory_bytes || !odp_census_is_worth_thinning(largest)) return true;
        if (!odp_census_thin(largest)) return false;
    }
}

static odp_status choose_fields(const odp_schema *schema, odp_texts names, int *fields, int *count, odp_error *err)
{
    for (; !names.count && *count < schema->count; ++*count) fields[*count] = *count;
    for (int i = 0, at; i < names.count; i++) {
        ODP_TRY(odp_schema_require(schema, names.items[i], &at, err));
        if (!odp_texts_have((odp_texts){names.items, i}, names.items[i])) fields[(*count)++] = at;
    }
    return ODP_OK;
}

static odp_status finish(const odp_table *table, counting *counted, int most_values, odp_table_profile *profile,
                         odp_error *err)
{
    profile->fields = odp_arena_alloc(&profile->arena, (size_t)counted->count * sizeof *profile->fields);
    if (!profile->fields) return odp_fail_memory(err);
    for (; profile->count < counted->count; profile->count++) {
        odp_census *census = &counted->censuses[profile->count];
        odp_field_profile *made = &profile->fields[profile->count];
        if (!odp_census_finish(census, most_values, &profile->arena, made)) return odp_fail_memory(err);
        odp_census_free(census);
        if (!made->is_distinct_estimated || !made->field->key || table->schema.key_count > 1) continue;
        made->distinct = table->rows - made->nulls;
        made->is_distinct_estimated = false;
    }
    return ODP_OK;
}

odp_status odp_table_profile_make(const odp_table *table, const odp_table_profile_request *request,
                                  odp_table_profile *profile, odp_error *err)
{
    const odp_schema *schema = &table->schema;
    int *fields = odp_alloc((size_t)schema->count * sizeof *fields);
    counting counted = {odp_alloc((size_t)schema->count * sizeof(odp_census)), 0, request->memory_bytes};
    odp_status rc = fields && counted.censuses ? choose_fields(schema, request->fields, fields, &counted.count, err)
                                               : odp_fail_memory(err);
    for (int i = 0; i < counted.count; i++) counted.censuses[i].field = &schema->fields[fields[i]];
    odp_survey survey = {table, fields, counted.count, true, request->cancel, count_column, keep_to_memory, &counted};
    if (rc == ODP_OK) rc = odp_survey_run(&survey, err);
    if (rc == ODP_OK) rc = finish(table, &counted, request->most_values, profile, err);
    for (int i = 0; i < counted.count; i++) odp_census_free(&counted.censuses[i]);
    odp_free(counted.censuses);
    odp_free(fields);
    return rc;
}

void odp_table_profile_free(odp_table_profile *profile)
{
    odp_arena_free(&profile->arena);
    *profile = (odp_table_profile){0};
}
