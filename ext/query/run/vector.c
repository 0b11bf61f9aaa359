#include "query/run/vector.h"

#define FOUR(n) (n), (n) + 1, (n) + 2, (n) + 3
#define SIXTEEN(n) FOUR(n), FOUR((n) + 4), FOUR((n) + 8), FOUR((n) + 12)
#define SIXTY_FOUR(n) SIXTEEN(n), SIXTEEN((n) + 16), SIXTEEN((n) + 32), SIXTEEN((n) + 48)
#define QUARTER(n) SIXTY_FOUR(n), SIXTY_FOUR((n) + 64), SIXTY_FOUR((n) + 128), SIXTY_FOUR((n) + 192)

const uint32_t odp_same_codes[ODP_CHUNK_ROWS] = {0};
const uint32_t odp_own_codes[ODP_CHUNK_ROWS] = {QUARTER(0), QUARTER(256), QUARTER(512), QUARTER(768)};
static const odp_value null_value = {0};
const odp_vector odp_null_vector = {&null_value, odp_same_codes, 1};

enum { TABLE_SLOTS = 8192 };

static void classify_by_table(const uint32_t *numbers, uint32_t limit, int row_count, odp_classes *classes)
{
    uint16_t class_of[TABLE_SLOTS]; /* plus 1 */
    uint32_t *of_row = classes->room[0], *first_row = classes->room[1];
    int count = 0;
    memset(class_of, 0, limit * sizeof *class_of);
    /* Without a branch, since whether a number is new cannot be foreseen. */
    for (int row = 0; row < row_count; row++) {
        uint32_t known = class_of[numbers[row]];
        first_row[count] = (uint32_t)row;
        count += !known;
        known = known ? known : (uint32_t)count;
        class_of[numbers[row]] = (uint16_t)known;
        of_row[row] = known - 1;
    }
    classes->count = count;
}

/* Where the numbers are too large for a table, only neighbours are compared: stored rows repeat in runs. */
static void classify_by_runs(const odp_vector *vectors, int width, int row_count, odp_classes *classes)
{
    uint32_t *of_row = classes->room[0], *first_row = classes->room[1];
    uint32_t differs[ODP_CHUNK_ROWS] = {1};
    for (const odp_vector *vector = vectors; vector < vectors + width; vector++)
        for (int row = 1; vector->value_count > 1 && row < row_count; row++)
            differs[row] |= vector->codes[row] ^ vector->codes[row - 1];
    uint32_t count = 0;
    for (int row = 0; row < row_count; row++) {
        first_row[count] = (uint32_t)row;
        count += differs[row] != 0;
        of_row[row] = count - 1;
    }
    classes->count = (int)count;
}

void odp_classes_find(const odp_vector *vectors, int width, int row_count, odp_classes *classes)
{
    uint64_t limit = 1;
    classes->count = row_count;
    classes->of_row = classes->first_row = odp_own_codes;
    for (int i = 0; i < width; i++) {
        if (vectors[i].codes == odp_own_codes) return;
        if (limit <= TABLE_SLOTS) limit *= vectors[i].value_count;
    }
    if (limit == 1) {
        classes->count = row_count > 0;
        classes->of_row = odp_same_codes;
        return;
    }
    classes->of_row = classes->room[0];
    classes->first_row = classes->room[1];
    if (limit > TABLE_SLOTS) {
        classify_by_runs(vectors, width, row_count, classes);
        return;
    }
    uint32_t combined[ODP_CHUNK_ROWS];
    const uint32_t *numbers = odp_same_codes;
    for (const odp_vector *vector = vectors; vector < vectors + width; vector++) {
        if (vector->value_count == 1) continue;
        if (numbers == odp_same_codes) {
            numbers = vector->codes;
            continue;
        }
        for (int row = 0; row < row_count; row++)
            combined[row] = numbers[row] * vector->value_count + vector->codes[row];
        numbers = combined;
    }
    classify_by_table(numbers, (uint32_t)limit, row_count, classes);
}
