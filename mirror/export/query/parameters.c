#include "export/query/parameters.h"

#include "core/decimal.h"
#include "core/nearest.h"

/* A whole number that outgrows 64 bits is a document's, and a double would change it. */
static odp_value read_value(const char *typed)
{
    static const char digits[] = "0123456789";
    const char *whole = typed + (*typed == '-');
    const char *point = whole + strspn(whole, digits);
    const char *end = *point == '.' ? point + 1 + strspn(point + 1, digits) : point;
    odp_decimal number;
    int64_t integer;
    if (*end || point == whole || end == point + 1 || (*whole == '0' && point > whole + 1) ||
        !odp_decimal_parse(typed, strlen(typed), &number))
        return odp_text(typed);
    if (end > point) return odp_real(odp_decimal_to_double(&number));
    return odp_decimal_to_int(&number, &integer) ? odp_int(integer) : odp_text(typed);
}

static export_parameter *find(const export_parameters *self, const char *name)
{
    for (int i = 0; self && i < self->count; i++)
        if (sqlite3_stricmp(self->items[i].name, name) == 0) return &self->items[i];
    return NULL;
}

odp_status export_parameters_add(export_parameters *self, const char *name, const char *typed, odp_error *err)
{
    if (*name && strchr(":@$?", *name)) name++;
    if (find(self, name))
        return odp_fail_hint(err, ODP_USAGE, "give it once", "the parameter %s has more than one value", name);
    name = odp_arena_text(&self->arena, name);
    typed = odp_arena_text(&self->arena, typed);
    if (!name || !typed || !odp_grow(&self->items, &self->capacity, (size_t)self->count + 1, sizeof *self->items))
        return odp_fail_memory(err);
    self->items[self->count++] = (export_parameter){.name = name, .value = read_value(typed)};
    return ODP_OK;
}

odp_status export_parameters_add_pair(export_parameters *self, const char *pair, odp_error *err)
{
    size_t size = strcspn(pair, "=");
    if (!size || !pair[size])
        return odp_fail_hint(err, ODP_USAGE, "write it as in --param year=2026", "--param takes NAME=VALUE, not %s",
                             pair);
    const char *name = odp_arena_copy(&self->arena, pair, size);
    return name ? export_parameters_add(self, name, pair + size + 1, err) : odp_fail_memory(err);
}

static odp_status fail_missing(const export_parameters *self, const char *missing, const char *first, odp_error *err)
{
    odp_nearest nearest = {.typed = first};
    for (int i = 0; self && i < self->count; i++)
        if (!self->items[i].is_used) odp_nearest_offer(&nearest, self->items[i].name);
    odp_error_set(err, ODP_USAGE, "there is no value for the parameter%s %s", strchr(missing, ',') ? "s" : "", missing);
    if (nearest.best[0]) return odp_hint(err, "give --param %s=VALUE; was %s meant for it?", first, nearest.best);
    return odp_hint(err, "give --param %s=VALUE", first);
}

odp_status export_parameters_bind(export_parameters *self, sqlite3_stmt *statement, odp_value *values, odp_error *err)
{
    odp_buf missing = {0};
    odp_buf first = {0};
    int code = SQLITE_OK;
    for (int number = 1; code == SQLITE_OK && number <= sqlite3_bind_parameter_count(statement); number++) {
        char numbered[16];
        const char *name = sqlite3_bind_parameter_name(statement, number);
        if (!name) name = sqlite3_snprintf(sizeof numbered, numbered, "?%d", number);
        export_parameter *given = find(self, name + 1);
        if (given) {
            given->is_used = true;
            if (values) values[number - 1] = given->value;
            code = odp_value_bind(&given->value, statement, number);
        } else {
            if (!missing.size) odp_buf_puts(&first, name + 1);
            odp_buf_printf(&missing, "%s%s", missing.size ? ", " : "", name);
        }
    }
    odp_status rc = code == SQLITE_OK ? odp_buf_check(&missing, err) : odp_db_fail(NULL, code, err);
    if (rc == ODP_OK && missing.size) rc = fail_missing(self, odp_buf_text(&missing), odp_buf_text(&first), err);
    odp_buf_free(&missing);
    odp_buf_free(&first);
    return rc;
}

void export_parameters_free(export_parameters *self)
{
    odp_free(self->items);
    odp_arena_free(&self->arena);
}
