#include "query/run/keys.h"

enum { CACHED_SLOT_BITS = 14, FIRST_SLOT_BITS = 4 };

/* A whole REAL hashes as the INTEGER that it equals. */
static inline uint64_t hash_value(uint64_t state, const odp_value *value)
{
    if (value->kind == ODP_REAL && value->real >= -0x1p63 && value->real < 0x1p63 &&
        (double)(int64_t)value->real == value->real)
        return odp_hash_word(state, (uint64_t)(int64_t)value->real);
    if (value->kind <= ODP_REAL) return odp_hash_word(state, (uint64_t)value->integer);
    const char *bytes = value->bytes;
    uint32_t size = value->size;
    uint64_t last = size;
    if (size < 8) {
        for (uint32_t i = 0; i < size; i++) last = last << 8 | (uint8_t)bytes[i];
        return odp_hash_word(state, last);
    }
    for (uint32_t at = 0; at + 8 < size; at += 8) state = odp_hash_word(state, odp_load_word(bytes + at));
    return odp_hash_word(state, odp_load_word(bytes + size - 8) + last);
}

static inline bool same_bytes(const char *a, const char *b, uint32_t size)
{
    if (size > 32) return memcmp(a, b, size) == 0;
    uint64_t difference = 0;
    if (size < 8) {
        for (uint32_t i = 0; i < size; i++) difference |= (uint8_t)(a[i] ^ b[i]);
        return !difference;
    }
    for (uint32_t at = 0; at + 8 < size; at += 8) difference |= odp_load_word(a + at) ^ odp_load_word(b + at);
    return !(difference | (odp_load_word(a + size - 8) ^ odp_load_word(b + size - 8)));
}

static inline bool matches(const odp_keys *keys, uint32_t number, const odp_vector *vectors, uint32_t row,
                           bool *merges_kinds)
{
    const odp_value *known = keys->values + (size_t)number * keys->width;
    for (int i = 0; i < keys->width; i++, known++) {
        const odp_value *value = odp_vector_at(&vectors[i], (int)row);
        if (value->kind != known->kind) {
            if (keys->tells_kinds_apart || odp_value_compare(value, known) != 0) return false;
            *merges_kinds = true;
        } else if (value->kind <= ODP_REAL
                       ? value->integer != known->integer
                       : value->size != known->size || !same_bytes(value->bytes, known->bytes, value->size)) {
            return false;
        }
    }
    return true;
}

static inline size_t home_of(const odp_keys *keys, uint32_t hash)
{
    return hash >> (32 - keys->slot_bits);
}

/* A large table is asked for in rounds, so that the waits for memory overlap. */
static void prefetch(const odp_keys *keys, const uint32_t *hashes, int count)
{
    if (keys->slot_bits <= CACHED_SLOT_BITS) return;
    for (int i = 0; i < count; i++) __builtin_prefetch(&keys->slots[home_of(keys, hashes[i])]);
    const odp_value *likely[ODP_CHUNK_ROWS];
    int found = 0;
    for (int i = 0; i < count; i++) {
        uint64_t slot = keys->slots[home_of(keys, hashes[i])];
        likely[found] = keys->values + (size_t)((uint32_t)slot ? (uint32_t)slot - 1 : 0) * keys->width;
        __builtin_prefetch(likely[found]);
        found += slot && slot >> 32 == hashes[i];
    }
    for (int i = 0; keys->arena.bytes + keys->borrows && i < found; i++)
        for (const odp_value *value = likely[i]; value < likely[i] + keys->width; value++)
            if (value->kind > ODP_REAL) __builtin_prefetch(value->bytes);
}

static void hash_classes(int width, const odp_vector *vectors, const odp_classes *classes, uint32_t *hashes)
{
    uint64_t sums[ODP_CHUNK_ROWS];
    uint64_t shared = 0;
    memset(sums, 0, (size_t)classes->count * sizeof *sums);
    for (int i = 0; i < width; i++) {
        const odp_vector *vector = &vectors[i];
        uint64_t seed = 0x2545F4914F6CDD1DU * (uint64_t)(i + 1);
        if (vector->value_count == 1) shared += hash_value(seed, vector->values);
        for (int at = 0; vector->value_count > 1 && at < classes->count; at++)
            sums[at] += hash_value(seed, odp_vector_at(vector, (int)classes->first_row[at]));
    }
    for (int at = 0; at < classes->count; at++) hashes[at] = (uint32_t)(odp_hash_word(sums[at] + shared, 0) >> 32);
}

/* The slot that has the row's key, or the empty one where it belongs. */
static inline uint64_t *probe(const odp_keys *keys, uint32_t hash, const odp_vector *vectors, uint32_t row,
                              bool *merges_kinds)
{
    size_t mask = ((size_t)1 << keys->slot_bits) - 1;
    for (size_t at = home_of(keys, hash);; at = (at + 1) & mask) {
        uint64_t slot = keys->slots[at];
        if (!slot || (slot >> 32 == hash && matches(keys, (uint32_t)slot - 1, vectors, row, merges_kinds)))
            return &keys->slots[at];
    }
}

static void spread(const odp_classes *classes, const uint32_t *of_class, int row_count, uint32_t *numbers)
{
    for (int row = 0; row < row_count; row++) numbers[row] = of_class[classes->of_row[row]];
}

void odp_keys_hash(const odp_vector *vectors, int width, int row_count, uint32_t *hashes)
{
    odp_classes classes;
    uint32_t of_class[ODP_CHUNK_ROWS];
    odp_classes_find(vectors, width, row_count, &classes);
    hash_classes(width, vectors, &classes, of_class);
    spread(&classes, of_class, row_count, hashes);
}

void odp_keys_find(const odp_keys *keys, const odp_vector *vectors, int row_count, uint32_t *numbers)
{
    odp_classes classes;
    uint32_t found[ODP_CHUNK_ROWS];
    bool merges_kinds;
    if (!keys->slots_used) {
        memset(numbers, 0xFF, (size_t)row_count * sizeof *numbers);
        return;
    }
    odp_classes_find(vectors, keys->width, row_count, &classes);
    hash_classes(keys->width, vectors, &classes, found);
    prefetch(keys, found, classes.count);
    for (int i = 0; i < classes.count; i++)
        found[i] = (uint32_t)*probe(keys, found[i], vectors, classes.first_row[i], &merges_kinds) - 1;
    spread(&classes, found, row_count, numbers);
}

static odp_status account(odp_keys *keys, int slot_bits, odp_error *err)
{
    if (keys->arena.failed) return odp_fail_memory(err);
    size_t value_bytes = (size_t)keys->count * keys->width * sizeof *keys->values;
    return odp_share_set(&keys->share, value_bytes + (sizeof *keys->slots << slot_bits) + keys->arena.bytes, err);
}

odp_status odp_keys_expect(odp_keys *keys, uint32_t more, odp_error *err)
{
    int bits = keys->slots ? keys->slot_bits : FIRST_SLOT_BITS;
    while (((size_t)1 << bits) < 2 * ((size_t)keys->slots_used + more)) bits++;
    if (keys->slots && bits == keys->slot_bits) return ODP_OK;
    ODP_TRY(account(keys, bits, err));
    uint64_t *old = keys->slots, *slots = odp_alloc(sizeof *slots << bits);
    if (!slots) return odp_fail_memory(err);
    size_t old_count = old ? (size_t)1 << keys->slot_bits : 0, mask = ((size_t)1 << bits) - 1;
    keys->slots = slots;
    keys->slot_bits = bits;
    for (size_t i = 0; i < old_count; i++) {
        if (!old[i]) continue;
        size_t at = home_of(keys, (uint32_t)(old[i] >> 32));
        while (slots[at]) at = (at + 1) & mask;
        slots[at] = old[i];
    }
    odp_free(old);
    return ODP_OK;
}

static bool make_room(odp_keys *keys, int more)
{
    size_t needed = ((size_t)keys->count + (size_t)more) * keys->width + 1;
    return odp_grow(&keys->values, &keys->capacity, needed, sizeof *keys->values);
}

static inline uint32_t add_key(odp_keys *keys, const odp_vector *vectors, uint32_t row)
{
    odp_value *kept = keys->values + (size_t)keys->count * keys->width;
    for (int i = 0; i < keys->width; i++) kept[i] = *odp_vector_at(&vectors[i], (int)row);
    return keys->count++;
}

/* Copies the bytes of the keys from `first` on, in one piece. A value that repeats the one above it shares its bytes.
 */
static odp_status own_bytes(odp_keys *keys, uint32_t first, odp_error *err)
{
    odp_value *start = keys->values + (size_t)first * keys->width;
    odp_value *end = keys->values + (size_t)keys->count * keys->width;
    for (int column = 0; !keys->borrows && column < keys->width; column++) {
        size_t total = 0;
        odp_value above = {0};
        for (odp_value *value = start + column; value < end; value += keys->width) {
            if (!value->size || (value->bytes == above.bytes && value->size == above.size)) continue;
            total += value->size;
            above = *value;
        }
        char *room = total ? odp_arena_alloc(&keys->arena, total) : NULL;
        if (total && !room) return odp_fail_memory(err);
        above = (odp_value){0};
        for (odp_value *value = start + column; room && value < end; value += keys->width) {
            if (!value->size) continue;
            if (value->bytes != above.bytes || value->size != above.size) {
                above = *value;
                room = (char *)memcpy(room, value->bytes, value->size) + value->size;
            }
            value->bytes = room - value->size;
        }
    }
    return account(keys, keys->slot_bits, err);
}

odp_status odp_keys_add(odp_keys *keys, const odp_vector *vectors, int row_count, uint32_t *numbers, odp_error *err)
{
    odp_classes classes;
    uint32_t found[ODP_CHUNK_ROWS];
    uint32_t first = keys->count;
    odp_classes_find(vectors, keys->width, row_count, &classes);
    ODP_TRY(odp_keys_expect(keys, (uint32_t)classes.count, err));
    if (!make_room(keys, classes.count)) return odp_fail_memory(err);
    hash_classes(keys->width, vectors, &classes, found);
    prefetch(keys, found, classes.count);
    for (int i = 0; i < classes.count; i++) {
        uint64_t *slot = probe(keys, found[i], vectors, classes.first_row[i], &keys->has_merged_kinds);
        if (!*slot) *slot = (uint64_t)found[i] << 32 | (add_key(keys, vectors, classes.first_row[i]) + 1);
        found[i] = (uint32_t)*slot - 1;
    }
    keys->slots_used += keys->count - first;
    spread(&classes, found, row_count, numbers);
    return keys->count > first ? own_bytes(keys, first, err) : ODP_OK;
}

odp_status odp_keys_append(odp_keys *keys, const odp_vector *vectors, int row_count, uint32_t *numbers, odp_error *err)
{
    odp_classes classes;
    uint32_t first = keys->count;
    odp_classes_find(vectors, keys->width, row_count, &classes);
    if (!make_room(keys, classes.count)) return odp_fail_memory(err);
    for (int i = 0; i < classes.count; i++) add_key(keys, vectors, classes.first_row[i]);
    for (int row = 0; row < row_count; row++) numbers[row] = first + classes.of_row[row];
    return own_bytes(keys, first, err);
}

void odp_keys_view(const odp_keys *keys, uint32_t first, int count, uint32_t *codes, odp_vector *vectors)
{
    for (int i = 0; i < count; i++) codes[i] = (uint32_t)(i * keys->width);
    for (int i = 0; i < keys->width; i++)
        vectors[i] = (odp_vector){keys->values + (size_t)first * keys->width + i, codes,
                                  (uint32_t)((count - 1) * keys->width + 1)};
}

void odp_keys_clear(odp_keys *keys)
{
    if (keys->slots_used) memset(keys->slots, 0, sizeof *keys->slots << keys->slot_bits);
    keys->count = keys->slots_used = 0;
    odp_arena_reset(&keys->arena);
}

void odp_keys_free(odp_keys *keys)
{
    odp_free(keys->values);
    odp_free(keys->slots);
    odp_arena_free(&keys->arena);
    odp_share_release(&keys->share);
    *keys = (odp_keys){.width = keys->width,
                       .tells_kinds_apart = keys->tells_kinds_apart,
                       .borrows = keys->borrows,
                       .share = keys->share};
}
