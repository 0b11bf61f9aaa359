#include "core/words.h"

#include "core/fold.h"

/* With a blank at the end. */
static void add_folded(odp_words *words, const char *text, odp_buf *out)
{
    odp_value value = odp_text(text);
    odp_value folded;
    odp_error only_memory;
    if (odp_fold(&value, &words->room, &folded, &only_memory) == ODP_OK)
        odp_buf_add(out, folded.bytes, folded.size);
    else
        out->failed = true;
    odp_buf_byte(out, ' ');
}

void odp_words_add(odp_words *words, const char *text)
{
    size_t start = words->wanted.size;
    add_folded(words, text ? text : "", &words->wanted);
    for (size_t i = start; i < words->wanted.size; i++)
        if (strchr(" \t*", words->wanted.data[i])) words->wanted.data[i] = '\0';
}

bool odp_words_match(odp_words *words, const char *const *texts, int count)
{
    if (words->wanted.failed) return false;
    words->text.size = 0;
    for (int i = 0; i < count; i++) add_folded(words, texts[i], &words->text);
    for (size_t at = 0; at < words->wanted.size; at += strlen(words->wanted.data + at) + 1)
        if (!strstr(odp_buf_text(&words->text), words->wanted.data + at)) return false;
    return true;
}

odp_status odp_words_check(const odp_words *words, odp_error *err)
{
    return words->wanted.failed || words->text.failed ? odp_fail_memory(err) : ODP_OK;
}

void odp_words_free(odp_words *words)
{
    odp_buf_free(&words->wanted);
    odp_buf_free(&words->text);
    odp_buf_free(&words->room);
}
