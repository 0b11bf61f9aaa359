#include "core/nearest.h"

#include <string.h>

#include "core/sqlite.h"

enum { LONGEST_NAME = 128 };

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

static bool same_letter(const char *a, const char *b)
{
    return sqlite3_strnicmp(a, b, 1) == 0;
}

/* Edits from one to the other, where swapping two neighbours is one edit and letter case none. */
static int edit_distance(const char *a, int a_size, const char *b, int b_size)
{
    int rows[3][LONGEST_NAME + 1] = {{0}};
    for (int j = 0; j <= b_size; j++) rows[0][j] = j;
    for (int i = 1; i <= a_size; i++) {
        int *row = rows[i % 3];
        const int *above = rows[(i + 2) % 3];
        row[0] = i;
        for (int j = 1; j <= b_size; j++) {
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(a + i - 1, b + j - 1));
            if (i > 1 && j > 1 && same_letter(a + i - 1, b + j - 2) && same_letter(a + i - 2, b + j - 1))
                row[j] = smaller(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

void odp_nearest_offer(odp_nearest *nearest, const char *name)
{
    size_t typed_size = strlen(nearest->typed);
    size_t size = strlen(name);
    if (typed_size > LONGEST_NAME || size > LONGEST_NAME) return;
    int distance = edit_distance(nearest->typed, (int)typed_size, name, (int)size);
    bool begins_it = typed_size >= 3 && sqlite3_strnicmp(name, nearest->typed, (int)typed_size) == 0;
    if (!begins_it && distance > 1 + (int)typed_size / 4) return;
    if (nearest->best[0] && distance >= nearest->distance) return;
    memcpy(nearest->best, name, size + 1);
    nearest->distance = distance;
}

odp_status odp_nearest_hint(const odp_nearest *nearest, const char *otherwise, odp_error *err)
{
    if (nearest->best[0]) return odp_hint(err, "did you mean %s?", nearest->best);
    return otherwise ? odp_hint(err, "%s", otherwise) : err->status;
}
