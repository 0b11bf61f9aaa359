#include "sql/arguments.h"

#include <string.h>

char *odp_argument_unquote(const char *text, odp_arena *arena)
{
    size_t size = strlen(text);
    char closing = (char)(text[0] == '[' ? ']' : text[0]);
    if (size < 2 || !strchr("'\"`[", text[0]) || text[size - 1] != closing) return odp_arena_text(arena, text);
    char *copy = odp_arena_copy(arena, text + 1, size - 2);
    if (!copy) return NULL;
    char *out = copy;
    for (const char *at = copy; *at; at++) {
        at += at[0] == closing && at[1] == closing;
        *out++ = *at;
    }
    *out = '\0';
    return copy;
}

int odp_arguments_take(sqlite3_index_info *info, int first, int count, int required)
{
    bool lacks_one = false;
    for (int argument = 0, taken = 0; argument < count; argument++) {
        int usable = -1;
        bool is_given = false;
        for (int i = 0; i < info->nConstraint; i++) {
            if (info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ ||
                info->aConstraint[i].iColumn != first + argument)
                continue;
            is_given = true;
            if (info->aConstraint[i].usable) usable = i;
        }
        if (is_given && usable < 0) return SQLITE_CONSTRAINT;
        int bit = first + argument < 63 ? first + argument : 63; /* which stands for all later columns too */
        bool is_read = info->colUsed >> bit & 1;
        lacks_one |= !is_given && (is_read || argument < required);
        if (!is_given && is_read) info->idxNum |= ODP_READ_BUT_NOT_GIVEN << argument;
        if (!is_given) continue;
        info->aConstraintUsage[usable].argvIndex = ++taken;
        info->aConstraintUsage[usable].omit = 1;
        info->idxNum |= 1 << argument;
    }
    /* Each call starts from the beginning, so it belongs in the outer loop of a join. */
    info->estimatedCost = lacks_one ? 1e99 : 1e9;
    info->estimatedRows = 1000;
    return SQLITE_OK;
}

odp_status odp_arguments_check(int given, const char *const *names, const char *example, odp_error *err)
{
    if (given < ODP_READ_BUT_NOT_GIVEN) return ODP_OK;
    odp_error_set(err, ODP_USAGE, "%s is an argument, as in %s, and was not given",
                  names[__builtin_ctz((unsigned)given / ODP_READ_BUT_NOT_GIVEN)], example);
    if (given % ODP_READ_BUT_NOT_GIVEN) return ODP_USAGE;
    return odp_hint(err, "after RIGHT JOIN an older SQLite loses the arguments, so swap the sides and write LEFT JOIN");
}

odp_status odp_arguments_keep(odp_arguments *arguments, int count, int given, sqlite3_value **values, odp_error *err)
{
    for (int i = 0; i < count; i++) {
        if (!(given & (1 << i))) continue;
        if (!(arguments->values[i] = sqlite3_value_dup(*values++))) return odp_fail_memory(err);
        if (sqlite3_value_type(arguments->values[i]) == SQLITE_NULL) continue;
        if (!(arguments->texts[i] = (const char *)sqlite3_value_text(arguments->values[i])))
            return odp_fail_memory(err);
    }
    return ODP_OK;
}

void odp_arguments_free(odp_arguments *arguments)
{
    for (int i = 0; i < ODP_MOST_ARGUMENTS; i++) sqlite3_value_free(arguments->values[i]);
}

void odp_arguments_result(const odp_arguments *arguments, int index, sqlite3_context *context)
{
    if (arguments->values[index]) sqlite3_result_value(context, arguments->values[index]);
}

int64_t odp_arguments_rowid(const odp_arguments *arguments, int64_t row_number)
{
    uint64_t hash = 0;
    for (int i = 0; i < ODP_MOST_ARGUMENTS; i++) {
        odp_value text = odp_text(arguments->texts[i] ? arguments->texts[i] : "");
        hash = odp_value_hash(hash, &text);
    }
    return (int64_t)(hash >> 2) + row_number;
}
