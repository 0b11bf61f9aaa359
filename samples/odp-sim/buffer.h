/* buffer.h - growing text, and pools that free many allocations at once. Running out of memory ends the program. */
#ifndef SIM_BUFFER_H
#define SIM_BUFFER_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} buffer;

/* Returns room for `bytes` more bytes; the caller adds what it used to `size`. */
char *buffer_reserve(buffer *out, size_t bytes);
void buffer_append(buffer *out, const void *data, size_t bytes);
void buffer_add(buffer *out, const char *text);
/* Formats as sqlite3_mprintf does, so %Q and %w quote for SQL. */
void buffer_format(buffer *out, const char *format, ...);
void buffer_add_xml(buffer *out, const char *text);
void buffer_add_percent_encoded(buffer *out, const char *text);
void buffer_free(buffer *out);

typedef struct pool_block pool_block;
typedef struct {
    pool_block *newest;
} pool;

/* Everything that these return is zeroed or terminated, and lives until pool_free. */
void *pool_alloc(pool *memory, size_t bytes);
char *pool_copy(pool *memory, const char *text); /* NULL stays NULL */
char *pool_upper(pool *memory, const char *text);
char *pool_format(pool *memory, const char *format, ...);
char *pool_vformat(pool *memory, const char *format, va_list arguments);
char *pool_take(pool *memory, buffer *text); /* empties `text` */
void pool_free(pool *memory);

/* Passes on what an allocator returned, unless that is NULL. */
void *allocated(void *memory);

bool text_is(const char *text, const char *wanted); /* `text` may be NULL */
bool text_starts(const char *text, const char *prefix);
/* Whether `word` is one of the entries of `list`, which `separator` divides. `list` may be NULL. */
bool text_lists(const char *list, char separator, const char *word);
bool text_is_digits(const char *text); /* one or more */
bool text_to_integer(const char *text, long long *value);

#endif
