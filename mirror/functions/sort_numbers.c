/* sort_numbers.c - sorts doubles by their bytes, which for many is several times as fast as qsort. */
#include "core/memory.h"
#include <stdint.h>
#include <string.h>

#include "functions/functions.h"

enum { FEW_NUMBERS = 24, BYTE_VALUES = 256 };

/* The byte at `shift` of an integer that is ordered as the number is. */
static inline unsigned digit_of(double number, int shift)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (unsigned)((bits >> 63 ? ~bits : bits | (uint64_t)1 << 63) >> shift) % BYTE_VALUES;
}

static void insert_each(double *numbers, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        double number = numbers[i];
        size_t place = i;
        for (; place && numbers[place - 1] > number; place--) numbers[place] = numbers[place - 1];
        numbers[place] = number;
    }
}

static bool is_sorted(const double *numbers, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (numbers[i - 1] > numbers[i]) return false;
    return true;
}

/* In place, from the highest byte down. */
static void sort_from(double *numbers, size_t count, int shift)
{
    if (count <= FEW_NUMBERS) {
        insert_each(numbers, count);
        return;
    }
    if (is_sorted(numbers, count)) return;
    size_t next[BYTE_VALUES], end[BYTE_VALUES] = {0}, total = 0;
    for (size_t i = 0; i < count; i++) end[digit_of(numbers[i], shift)]++;
    for (int digit = 0; digit < BYTE_VALUES; digit++) {
        next[digit] = total;
        end[digit] = total += end[digit];
    }
    /* Each swap puts one number where it belongs. Unlike a chain of swaps, these do not wait for each other. */
    for (bool is_done = false; !is_done;) {
        is_done = true;
        for (int digit = 0; digit < BYTE_VALUES; digit++) {
            for (size_t at = next[digit]; at < end[digit]; at++) {
                double number = numbers[at];
                size_t place = next[digit_of(number, shift)]++;
                numbers[at] = numbers[place];
                numbers[place] = number;
            }
            is_done &= next[digit] == end[digit];
        }
    }
    for (size_t digit = 0, first = 0; shift && digit < BYTE_VALUES; first = end[digit++])
        if (end[digit] - first > 1) sort_from(numbers + first, end[digit] - first, shift - 8);
}

void cli_sort_numbers(double *numbers, size_t count)
{
    sort_from(numbers, count, 56);
}
