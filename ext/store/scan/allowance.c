#include "store/scan/allowance.h"

#include "core/os/physical_memory.h"

enum { SHARE_OF_MACHINE = 16, LEAST_BYTES = 32 << 20, MOST_BYTES = 320 << 20, BYTES_PER_ENTRY = 32 };

odp_allowance *odp_allowance_new(int parts)
{
    odp_allowance *allowance = odp_alloc(sizeof *allowance);
    if (!allowance) return NULL;
    uint64_t bytes = odp_physical_memory_bytes() / SHARE_OF_MACHINE;
    allowance->most_bytes = (size_t)(bytes < LEAST_BYTES ? LEAST_BYTES : bytes > MOST_BYTES ? MOST_BYTES : bytes);
    allowance->most_bytes /= (size_t)parts;
    odp_allowance_refresh(allowance);
    return odp_allowance_hold(allowance);
}

odp_allowance *odp_allowance_hold(odp_allowance *allowance)
{
    allowance->holders++;
    return allowance;
}

void odp_allowance_release(void *held)
{
    odp_allowance *allowance = held;
    if (!allowance || --allowance->holders > 0) return;
    odp_free(allowance->slots);
    odp_free(allowance);
}

void odp_allowance_refresh(odp_allowance *allowance)
{
    uint64_t limit = (uint64_t)sqlite3_soft_heap_limit64(-1);
    allowance->bytes = limit && limit / 2 < allowance->most_bytes ? (size_t)(limit / 2) : allowance->most_bytes;
}

static size_t bytes_of(odp_cells *cells)
{
    return (size_t)sqlite3_msize(cells) + BYTES_PER_ENTRY;
}

bool odp_allowance_cache(odp_allowance *allowance, odp_cells **slot, odp_cells *cells)
{
    if (cells && odp_cells_are_shared(cells)) return (*slot = cells);
    if (!cells ||
        !odp_grow(&allowance->slots, &allowance->slot_capacity, allowance->slot_count + 1, sizeof *allowance->slots)) {
        odp_free(cells);
        return false;
    }
    *slot = cells;
    allowance->slots[allowance->slot_count++] = slot;
    allowance->cached_bytes += bytes_of(cells);
    return true;
}

void odp_allowance_evict(odp_allowance *allowance, odp_cells **slot)
{
    if (!*slot || odp_cells_are_shared(*slot)) return;
    allowance->cached_bytes -= bytes_of(*slot);
    odp_free(*slot);
    *slot = NULL;
}

void odp_allowance_forget_evicted(odp_allowance *allowance)
{
    size_t kept = 0;
    for (size_t at = 0; at < allowance->slot_count; at++)
        if (*allowance->slots[at]) allowance->slots[kept++] = allowance->slots[at];
    allowance->slot_count = kept;
}

/* A clock: a column that has been read since the hand last passed it stays for another round. */
void odp_allowance_trim(odp_allowance *allowance)
{
    size_t steps = 2 * allowance->slot_count;
    while (allowance->cached_bytes + allowance->held_bytes > allowance->bytes && allowance->slot_count && steps--) {
        if (++allowance->hand >= allowance->slot_count) allowance->hand = 0;
        odp_cells *cells = *allowance->slots[allowance->hand];
        if (cells->was_read || cells->pins) {
            cells->was_read = false;
            continue;
        }
        odp_allowance_evict(allowance, allowance->slots[allowance->hand]);
        allowance->slots[allowance->hand] = allowance->slots[--allowance->slot_count];
    }
}
