#include "core/currency.h"

#include <string.h>

static const struct {
    int decimals;
    const char *codes; /* each followed by a blank */
} standard[] = {
    {0, "ADP AFA BEF BIF BYB BYR CLP COP DJF ECS ESP GNF GRD HUF IDR ISK ITL JPY KMF KRW LAK LUF MGF MZM PTE PYG ROL "
        "RWF TJR TMM TPE TRL TWD UGX VND VUV XAF XOF XPF "},
    {3, "BHD DEM3 IQD JOD KWD LYD OMR TND "},
    {5, "USDN "},
};

bool odp_currency_spell(const char *text, size_t size, char code[ODP_CURRENCY_BYTES])
{
    while (size && text[size - 1] == ' ') size--;
    for (; size && *text == ' '; size--) text++;
    if (size == 0 || size >= ODP_CURRENCY_BYTES) return false;
    for (size_t i = 0; i < size; i++)
        if (text[i] < ' ' || text[i] > '~') return false;
    memset(code, 0, ODP_CURRENCY_BYTES);
    for (size_t i = 0; i < size; i++)
        code[i] = (char)(text[i] >= 'a' && text[i] <= 'z' ? text[i] - 'a' + 'A' : text[i]);
    return true;
}

/* Sets *place to where the code is, or would go. */
static bool find(const odp_currencies *list, const char *code, int *place)
{
    int end = list->count;
    for (*place = 0; *place < end;) {
        int middle = (*place + end) / 2;
        if (memcmp(list->items[middle].code, code, ODP_CURRENCY_BYTES) < 0)
            *place = middle + 1;
        else
            end = middle;
    }
    return *place < list->count && memcmp(list->items[*place].code, code, ODP_CURRENCY_BYTES) == 0;
}

odp_status odp_currencies_set(odp_currencies *list, const char *code, size_t size, int decimals, odp_error *err)
{
    odp_currency currency = {.decimals = decimals};
    int place;
    if (!odp_currency_spell(code, size, currency.code)) return ODP_OK;
    if (find(list, currency.code, &place)) {
        list->count--;
        memmove(list->items + place, list->items + place + 1, (size_t)(list->count - place) * sizeof currency);
    }
    if (decimals == ODP_USUAL_DECIMALS) return ODP_OK;
    if (!odp_grow(&list->items, &list->capacity, (size_t)list->count + 1, sizeof currency)) return odp_fail_memory(err);
    memmove(list->items + place + 1, list->items + place, (size_t)(list->count - place) * sizeof currency);
    list->items[place] = currency;
    list->count++;
    return ODP_OK;
}

odp_status odp_currencies_standard(odp_currencies *list, odp_error *err)
{
    list->count = 0;
    list->is_own = false;
    for (int i = 0; i < ODP_COUNT(standard); i++)
        for (const char *code = standard[i].codes; *code; code += strcspn(code, " ") + 1)
            ODP_TRY(odp_currencies_set(list, code, strcspn(code, " "), standard[i].decimals, err));
    return ODP_OK;
}

int odp_currencies_decimals(const odp_currencies *list, const char *code, size_t size)
{
    char spelled[ODP_CURRENCY_BYTES];
    int place;
    bool is_listed = odp_currency_spell(code, size, spelled) && find(list, spelled, &place);
    return is_listed ? list->items[place].decimals : ODP_USUAL_DECIMALS;
}

bool odp_currencies_equal(const odp_currencies *a, const odp_currencies *b)
{
    for (int i = 0; i < a->count && i < b->count; i++)
        if (strcmp(a->items[i].code, b->items[i].code) != 0 || a->items[i].decimals != b->items[i].decimals)
            return false;
    return a->count == b->count;
}

odp_currencies odp_currencies_copy(const odp_currencies *list, odp_arena *arena)
{
    odp_currency *items = odp_arena_alloc(arena, ((size_t)list->count + 1) * sizeof *items);
    for (int i = 0; items && i < list->count; i++) items[i] = list->items[i];
    return (odp_currencies){.items = items, .count = items ? list->count : 0, .is_own = list->is_own};
}

void odp_currencies_free(odp_currencies *list)
{
    odp_free(list->items);
    *list = (odp_currencies){0};
}
