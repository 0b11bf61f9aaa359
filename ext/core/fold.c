#include "core/fold.h"

#include <utf8proc.h>

/* Returns whether the text was all ASCII, and so is done. */
static bool fold_ascii(const odp_value *text, char *out)
{
    unsigned seen = 0;
    for (uint32_t i = 0; i < text->size; i++) {
        unsigned char byte = (unsigned char)text->bytes[i];
        out[i] = (char)(byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte);
        seen |= byte;
    }
    return seen < 0x80;
}

/* utf8proc_map would allocate for itself. Returns the size of what is now in the room, or a negative number. */
static utf8proc_ssize_t fold_unicode(const odp_value *text, odp_buf *room)
{
    const utf8proc_option_t options = UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE | UTF8PROC_STABLE;
    for (utf8proc_ssize_t capacity = text->size, count;; capacity = count) {
        utf8proc_int32_t *characters = (void *)odp_buf_room(room, ((size_t)capacity + 1) * sizeof *characters);
        if (!characters) return UTF8PROC_ERROR_NOMEM;
        count = utf8proc_decompose((const uint8_t *)text->bytes, text->size, characters, capacity, options);
        if (count <= capacity) return count < 0 ? count : utf8proc_reencode(characters, count, options);
    }
}

odp_status odp_fold(const odp_value *value, odp_buf *room, odp_value *result, odp_error *err)
{
    *result = *value;
    if (value->kind != ODP_TEXT) return ODP_OK;
    room->size = 0;
    if (!odp_buf_room(room, value->size)) return odp_fail_memory(err);
    utf8proc_ssize_t size = fold_ascii(value, room->data) ? value->size : fold_unicode(value, room);
    ODP_TRY(odp_buf_check(room, err));
    if (size < 0) fold_ascii(value, room->data);
    room->size = size < 0 ? value->size : (size_t)size;
    *result = odp_bytes(ODP_TEXT, room->data, room->size);
    return ODP_OK;
}
