/* memory.h - allocation through SQLite, so that it can free what we hand it and tests can make any request fail. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zeroed, or NULL. */
void *odp_alloc(size_t bytes);
void odp_free(void *memory);

/* Grows the array that `array_address` points to until it has room for `needed` items. On failure it is unchanged. */
bool odp_grow(void *array_address, size_t *capacity, size_t needed, size_t item_bytes);

/* Many small allocations that die together. Starts zeroed. A failed request returns NULL and sets `failed`. */
typedef struct odp_arena {
    struct odp_arena_chunk *chunks;
    char *next;
    size_t left;
    size_t bytes; /* held in all */
    bool failed;
} odp_arena;

/* Aligned to 8 bytes, not zeroed. */
void *odp_arena_alloc(odp_arena *arena, size_t bytes);
/* The copy ends with an extra NUL. */
char *odp_arena_copy(odp_arena *arena, const void *bytes, size_t size);
/* Passes NULL through. */
char *odp_arena_text(odp_arena *arena, const char *text);
/* With SQLite's formats. */
char *odp_arena_format(odp_arena *arena, const char *format, ...);
/* Forgets all allocations and keeps the newest chunk, unless it is outsized, for the next ones. */
void odp_arena_reset(odp_arena *arena);
void odp_arena_free(odp_arena *arena);
