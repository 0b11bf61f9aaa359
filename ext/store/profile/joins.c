#include "store/profile/joins.h"

#include "store/profile/census.h"
#include "store/profile/survey.h"

enum { NO_JOIN = 101, FEWEST_TELLING_VALUES = 5, MOST_ROWS_PER_VALUE = 1000 };

typedef struct search {
    odp_table_profile *profile;
    const odp_table *table, *other;
    uint64_t *hashes; /* a hash table of all our samples; 0 is a free slot */
    size_t slot_count;
    int *fields; /* of the other table, that are looked at */
    int count;
    uint8_t *seen; /* for each of those, a bit per slot */
} search;

static bool is_same_text(const char *a, const char *b)
{
    return *a && sqlite3_stricmp(a, b) == 0;
}

static bool can_identify(const odp_field *field)
{
    return field->role == ODP_ROLE_DATA && !field->measure && !*field->unit && field->type != ODP_TYPE_BOOLEAN &&
           field->type != ODP_TYPE_FLOAT;
}

/* The percentage of our values that theirs must hold. The less the names say, the more the values have to. */
static int needed_share(const search *self, const odp_field_profile *ours, const odp_field *theirs)
{
    const odp_field *field = ours->field;
    if (!ours->sample_count || field->type != theirs->type || !can_identify(field) || !can_identify(theirs))
        return NO_JOIN;
    if (!field->key && !theirs->key) return NO_JOIN;
    if (is_same_text(field->name, theirs->name)) return 0;
    if (is_same_text(field->label, theirs->label)) return 50;
    bool is_whole_key = theirs->key && self->other->schema.key_count == 1;
    if (ours->sample_count < (is_whole_key ? 2 : FEWEST_TELLING_VALUES)) return NO_JOIN;
    /* Any small numbers are found among serial ones, so ours must be about as many as those. */
    if (field->type == ODP_TYPE_INTEGER)
        return is_whole_key && !field->key && 2 * ours->distinct >= self->other->rows ? 90 : NO_JOIN;
    if (field->type != ODP_TYPE_TEXT && field->type != ODP_TYPE_DIGITS && field->type != ODP_TYPE_BINARY)
        return NO_JOIN;
    /* A long run of document numbers holds every account number too. */
    if (theirs->key) return ours->distinct >= self->other->rows / MOST_ROWS_PER_VALUE ? 80 : NO_JOIN;
    /* They may refer to us. Only fields of our length are read, or a small table's profile would read all others. */
    return field->key == self->table->schema.key_count && field->length == theirs->length ? 50 : NO_JOIN;
}

static size_t find_slot(const search *self, uint64_t hash)
{
    size_t at = (hash >> 1) & (self->slot_count - 1);
    while (self->hashes[at] && self->hashes[at] != hash) at = (at + 1) & (self->slot_count - 1);
    return at;
}

static uint8_t *seen_byte(const search *self, int place, size_t slot)
{
    return &self->seen[((size_t)place * self->slot_count + slot) / 8];
}

static bool mark_seen(void *context, int place, const odp_column *column, int row_count)
{
    const search *self = context;
    (void)row_count;
    for (int i = 0; i < column->value_count; i++) {
        size_t slot = find_slot(self, odp_census_hash(&column->values[i]));
        if (self->hashes[slot] && column->values[i].kind != ODP_NULL) *seen_byte(self, place, slot) |= 1U << slot % 8;
    }
    return true;
}

static bool prepare(search *self)
{
    const odp_table_profile *profile = self->profile;
    const odp_schema *schema = &self->other->schema;
    size_t sampled = 0;
    for (int i = 0; i < profile->count; i++) sampled += (size_t)profile->fields[i].sample_count;
    for (self->slot_count = 8; self->slot_count < 2 * sampled;) self->slot_count *= 2;
    self->hashes = odp_alloc(self->slot_count * sizeof *self->hashes);
    self->fields = odp_alloc((size_t)schema->count * sizeof *self->fields);
    if (!self->hashes || !self->fields) return false;
    for (const odp_field_profile *ours = profile->fields; ours < profile->fields + profile->count; ours++)
        for (int i = 0; i < ours->sample_count; i++) self->hashes[find_slot(self, ours->sample[i])] = ours->sample[i];
    for (int theirs = 0; theirs < schema->count; theirs++) {
        int ours = 0;
        while (ours < profile->count && needed_share(self, &profile->fields[ours], &schema->fields[theirs]) == NO_JOIN)
            ours++;
        if (ours < profile->count) self->fields[self->count++] = theirs;
    }
    self->seen = odp_alloc((size_t)self->count * self->slot_count / 8 + 1);
    return self->seen != NULL;
}

static bool is_likelier(const odp_join *a, const odp_join *b)
{
    if (a->is_named_alike != b->is_named_alike) return a->is_named_alike;
    return a->is_key != b->is_key ? a->is_key : a->found > b->found;
}

/* Once a name has explained the values, that they also fall into some other key's range of numbers is chance. */
static void drop_chance_joins(odp_field_profile *ours)
{
    int explained = 0;
    for (odp_join **link = &ours->joins, *join; (join = *link);) {
        if (join->is_named_alike && join->found > explained) explained = join->found;
        if (!join->is_named_alike && join->is_key && join->found <= explained)
            *link = join->next;
        else
            link = &join->next;
    }
}

static bool judge_pair(const search *self, odp_field_profile *ours, int place)
{
    odp_arena *arena = &self->profile->arena;
    const odp_field *theirs = &self->other->schema.fields[self->fields[place]];
    int needed = needed_share(self, ours, theirs);
    int found = 0;
    for (int i = 0; needed != NO_JOIN && i < ours->sample_count; i++) {
        size_t slot = find_slot(self, ours->sample[i]);
        found += *seen_byte(self, place, slot) >> slot % 8 & 1;
    }
    if (!found || 100 * found < needed * ours->sample_count) return true;
    odp_join *join = odp_arena_alloc(arena, sizeof *join);
    if (!join) return false;
    *join = (odp_join){.table = odp_arena_text(arena, self->other->name),
                       .field = odp_arena_text(arena, theirs->name),
                       .is_key = theirs->key,
                       .is_named_alike = is_same_text(ours->field->name, theirs->name) ||
                                         is_same_text(ours->field->label, theirs->label),
                       .found = found};
    odp_join **link = &ours->joins;
    while (*link && !is_likelier(join, *link)) link = &(*link)->next;
    join->next = *link;
    *link = join;
    drop_chance_joins(ours);
    return !arena->failed;
}

odp_status odp_joins_find(odp_table_profile *profile, const odp_table *table, const odp_table *other,
                          const odp_cancel *cancel, odp_error *err)
{
    search self = {.profile = profile, .table = table, .other = other};
    odp_status rc = prepare(&self) ? ODP_OK : odp_fail_memory(err);
    if (rc == ODP_OK)
        rc = odp_survey_run(&(odp_survey){other, self.fields, self.count, false, cancel, mark_seen, NULL, &self}, err);
    for (int place = 0; place < self.count; place++)
        for (int i = 0; rc == ODP_OK && i < profile->count; i++)
            if (!judge_pair(&self, &profile->fields[i], place)) rc = odp_fail_memory(err);
    odp_free(self.hashes);
    odp_free(self.fields);
    odp_free(self.seen);
    return rc;
}
