#include "core/memory.h"

#include <string.h>

#include "core/sqlite.h"

/* Under ASan, what an arena has not handed out is off limits, and so is a gap behind each allocation. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GAP_BYTES = 8 };
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
enum { GAP_BYTES = 0 };
#endif

enum { FIRST_CHUNK_BYTES = 1024, LARGEST_CHUNK_BYTES = 64 * 1024 };

struct odp_arena_chunk {
    struct odp_arena_chunk *older;
    size_t bytes;
};

void *odp_alloc(size_t bytes)
{
    void *memory = sqlite3_malloc64(bytes ? bytes : 1);
    if (memory) memset(memory, 0, bytes);
    return memory;
}

void odp_free(void *memory)
{
    sqlite3_free(memory);
}

bool odp_grow(void *array_address, size_t *capacity, size_t needed, size_t item_bytes)
{
    if (needed <= *capacity) return true;
    size_t wanted = *capacity * 2 > needed ? *capacity * 2 : needed;
    void *array;
    memcpy(&array, array_address, sizeof array);
    array = sqlite3_realloc64(array, (sqlite3_uint64)wanted * item_bytes);
    if (!array) return false;
    memcpy(array_address, &array, sizeof array);
    *capacity = wanted;
    return true;
}

static bool add_chunk(odp_arena *arena, size_t needed)
{
    size_t bytes = arena->bytes < FIRST_CHUNK_BYTES ? FIRST_CHUNK_BYTES : arena->bytes;
    if (bytes > LARGEST_CHUNK_BYTES) bytes = LARGEST_CHUNK_BYTES;
    if (bytes < needed) bytes = needed;
    struct odp_arena_chunk *chunk = sqlite3_malloc64(sizeof *chunk + bytes);
    if (!chunk) {
        arena->failed = true;
        return false;
    }
    *chunk = (struct odp_arena_chunk){arena->chunks, bytes};
    arena->chunks = chunk;
    arena->next = (char *)(chunk + 1);
    arena->left = bytes;
    arena->bytes += bytes;
    ASAN_POISON_MEMORY_REGION(arena->next, bytes);
    return true;
}

void *odp_arena_alloc(odp_arena *arena, size_t bytes)
{
    size_t taken = (bytes + GAP_BYTES + 7) & ~(size_t)7;
    if ((taken > arena->left || !arena->next) && !add_chunk(arena, taken)) return NULL;
    void *memory = arena->next;
    arena->next += taken;
    arena->left -= taken;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

char *odp_arena_copy(odp_arena *arena, const void *bytes, size_t size)
{
    char *copy = odp_arena_alloc(arena, size + 1);
    if (!copy) return NULL;
    if (size) memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *odp_arena_text(odp_arena *arena, const char *text)
{
    return text ? odp_arena_copy(arena, text, strlen(text)) : NULL;
}

static void free_chunks(struct odp_arena_chunk *chunk)
{
    while (chunk) {
        struct odp_arena_chunk *older = chunk->older;
        sqlite3_free(chunk);
        chunk = older;
    }
}

char *odp_arena_format(odp_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    if (!text) arena->failed = true;
    char *copy = odp_arena_text(arena, text);
    sqlite3_free(text);
    return copy;
}

void odp_arena_reset(odp_arena *arena)
{
    struct odp_arena_chunk *kept = arena->chunks;
    if (!kept || kept->bytes > LARGEST_CHUNK_BYTES) { /* an outsized chunk would make an empty batch look full */
        odp_arena_free(arena);
        return;
    }
    free_chunks(kept->older);
    kept->older = NULL;
    *arena = (odp_arena){.chunks = kept, .next = (char *)(kept + 1), .left = kept->bytes, .bytes = kept->bytes};
    ASAN_POISON_MEMORY_REGION(arena->next, arena->left);
}

void odp_arena_free(odp_arena *arena)
{
    free_chunks(arena->chunks);
    *arena = (odp_arena){0};
}
