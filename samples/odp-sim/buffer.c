#include "buffer.h"

#include <ctype.h>
#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pool_block {
    pool_block *older;
    max_align_t data[];
};

void *allocated(void *memory)
{
    if (!memory) {
        fputs("odp-sim: out of memory\n", stderr);
        abort();
    }
    return memory;
}

char *buffer_reserve(buffer *out, size_t bytes)
{
    if (!out->data || out->size + bytes > out->capacity) {
        out->capacity = 2 * (out->size + bytes) + 256;
        out->data = allocated(realloc(out->data, out->capacity));
    }
    return out->data + out->size;
}

void buffer_append(buffer *out, const void *data, size_t bytes)
{
    if (bytes == 0) return;
    memcpy(buffer_reserve(out, bytes), data, bytes);
    out->size += bytes;
}

void buffer_add(buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

void buffer_format(buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = allocated(sqlite3_vmprintf(format, arguments));
    va_end(arguments);
    buffer_add(out, text);
    sqlite3_free(text);
}

void buffer_add_xml(buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"", *text))
            buffer_format(out, "&#%d;", *text);
        else
            buffer_append(out, text, 1);
    }
}

void buffer_add_percent_encoded(buffer *out, const char *text)
{
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (isalnum(byte) || strchr("-._~", byte))
            buffer_append(out, text, 1);
        else
            buffer_format(out, "%%%02X", byte);
    }
}

void buffer_free(buffer *out)
{
    free(out->data);
    *out = (buffer){0};
}

void *pool_alloc(pool *memory, size_t bytes)
{
    pool_block *block = allocated(calloc(1, sizeof *block + bytes));
    block->older = memory->newest;
    memory->newest = block;
    return block->data;
}

char *pool_copy(pool *memory, const char *text)
{
    if (!text) return NULL;
    size_t bytes = strlen(text) + 1;
    return memcpy(pool_alloc(memory, bytes), text, bytes);
}

char *pool_upper(pool *memory, const char *text)
{
    char *copy = pool_copy(memory, text);
    for (char *letter = copy; letter && *letter; letter++) *letter = (char)toupper((unsigned char)*letter);
    return copy;
}

char *pool_vformat(pool *memory, const char *format, va_list arguments)
{
    char *text = allocated(sqlite3_vmprintf(format, arguments));
    char *copy = pool_copy(memory, text);
    sqlite3_free(text);
    return copy;
}

char *pool_format(pool *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = pool_vformat(memory, format, arguments);
    va_end(arguments);
    return text;
}

char *pool_take(pool *memory, buffer *text)
{
    buffer_append(text, "", 1);
    char *copy = pool_copy(memory, text->data);
    buffer_free(text);
    return copy;
}

void pool_free(pool *memory)
{
    while (memory->newest) {
        pool_block *block = memory->newest;
        memory->newest = block->older;
        free(block);
    }
}

bool text_is(const char *text, const char *wanted)
{
    return text && strcmp(text, wanted) == 0;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_lists(const char *list, char separator, const char *word)
{
    size_t length = strlen(word);
    while (list) {
        if (strncmp(list, word, length) == 0 && (list[length] == separator || list[length] == '\0')) return true;
        list = strchr(list, separator);
        if (list) list++;
    }
    return false;
}

bool text_is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

bool text_to_integer(const char *text, long long *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && *end == '\0' && errno == 0;
}
