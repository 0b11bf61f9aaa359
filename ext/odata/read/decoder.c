#include "odata/read/decoder.h"

#include <inttypes.h>

#include "odata/http/fault.h"
#include "odata/read/row.h"

enum { LONGEST_LINK = 65536, QUOTED_BYTES = 40, MOST_COUNT_DIGITS = 18 };

typedef enum place { BEFORE_DOCUMENT, IN_DOCUMENT, IN_DATA, IN_ROWS, AFTER_DOCUMENT } place;

/* The text is read in steps: a bracket, a member or a row. One that meets the end of the input is
 * repeated from its start. */
struct odp_decoder {
    odp_buf input;
    size_t used;      /* where the next step starts */
    size_t above;     /* where the last row starts, while the next may be compared with it */
    size_t wanted;    /* bytes past `used` without which the next step is not worth trying */
    uint64_t dropped; /* bytes that came before `input` */
    place place;
    place around_rows;
    bool is_first; /* in its object or array */
    bool is_within_row;
    bool has_data;
    bool has_rows;
    bool is_later_version;
    const char *error; /* the start of an OData error in the input */
    const char *next_link;
    const char *delta_link;
    int64_t count;
    odp_scanner scanner;
    odp_row_reader rows;
    odp_batch *batch;
    odp_arena arena;
};

odp_status odp_decoder_open(const odp_schema *schema, odp_decoder **decoder, odp_error *err)
{
    if (!(*decoder = odp_alloc(sizeof **decoder))) return odp_fail_memory(err);
    (*decoder)->count = -1;
    odp_status rc = odp_row_reader_init(&(*decoder)->rows, schema, err);
    if (rc == ODP_OK) return ODP_OK;
    odp_decoder_close(*decoder);
    *decoder = NULL;
    return rc;
}

void odp_decoder_close(odp_decoder *decoder)
{
    if (!decoder) return;
    odp_buf_free(&decoder->input);
    odp_buf_free(&decoder->scanner.unescaped);
    odp_row_reader_free(&decoder->rows);
    odp_batch_free(decoder->batch);
    odp_arena_free(&decoder->arena);
    odp_free(decoder);
}

odp_buf *odp_decoder_input(odp_decoder *decoder)
{
    return &decoder->input;
}

const char *odp_decoder_next_link(const odp_decoder *decoder)
{
    return decoder->next_link;
}

const char *odp_decoder_delta_link(const odp_decoder *decoder)
{
    return decoder->delta_link;
}

int64_t odp_decoder_count(const odp_decoder *decoder)
{
    return decoder->count;
}

static const char *move_to(odp_decoder *decoder, place next, bool is_first, const char *at)
{
    decoder->place = next;
    decoder->is_first = is_first;
    return at;
}

/* The value of the member "uri" in an object that is known to be valid, or else the object. */
static const char *find_uri(odp_scanner *scanner, const char *object)
{
    const char *at = object + 1;
    odp_slice name;
    for (bool is_first = true, closed; at; is_first = false) {
        if (!(at = odp_scan_next(scanner, at, '}', is_first, &closed)) || closed) break;
        if (!(at = odp_scan_name(scanner, at, &name))) break;
        if (odp_slice_is(name, "uri")) return at;
        at = odp_scan_value(scanner, at);
    }
    return object;
}

static const char *read_link(odp_decoder *decoder, const char *at, const char **link)
{
    odp_scanner *scanner = &decoder->scanner;
    const char *end = odp_scan_value(scanner, at);
    if (!end || *at == 'n') return end;
    if (*link) return odp_scan_fail(scanner, at, "a link is given twice");
    if (*at == '{') at = find_uri(scanner, at);
    odp_slice text;
    scanner->met_half_pair = false;
    if (*at != '"' || !odp_scan_string(scanner, at, &text) || scanner->met_half_pair || text.size > LONGEST_LINK ||
        memchr(text.bytes, '\0', text.size))
        return odp_scan_fail(scanner, at, "a link is malformed");
    *link = odp_arena_copy(&decoder->arena, text.bytes, text.size);
    return *link ? end : odp_scan_fail(scanner, at, "out of memory");
}

/* OData V2 puts it in quotes, and some services do not. */
static const char *read_count(odp_decoder *decoder, const char *at)
{
    const char *end = odp_scan_value(&decoder->scanner, at);
    if (!end) return NULL;
    at += *at == '"';
    size_t digits = strspn(at, "0123456789");
    decoder->count = digits ? 0 : -1;
    for (size_t i = 0; i < digits && i < MOST_COUNT_DIGITS; i++) decoder->count = 10 * decoder->count + (at[i] - '0');
    return end;
}

static const char *enter_rows(odp_decoder *decoder, const char *at)
{
    if (*at != '[' || decoder->has_rows) return odp_scan_fail(&decoder->scanner, at, "the results are not one array");
    decoder->has_rows = true;
    decoder->around_rows = decoder->place;
    return move_to(decoder, IN_ROWS, true, at + 1);
}

static const char *enter_data(odp_decoder *decoder, const char *at)
{
    if (decoder->has_data || (*at != '{' && *at != '['))
        return odp_scan_fail(&decoder->scanner, at, "d is not one object or array");
    decoder->has_data = true;
    return *at == '[' ? enter_rows(decoder, at) : move_to(decoder, IN_DATA, true, at + 1);
}

static const char *read_member(odp_decoder *decoder, const char *start)
{
    odp_scanner *scanner = &decoder->scanner;
    odp_slice name;
    const char *at = odp_scan_name(scanner, start, &name);
    if (!at) return NULL;
    if (decoder->place == IN_DOCUMENT && odp_slice_is(name, "d")) return enter_data(decoder, at);
    if (decoder->place == IN_DATA && odp_slice_is(name, "results")) return enter_rows(decoder, at);
    if (decoder->place == IN_DOCUMENT && !decoder->has_data && odp_slice_is(name, "value")) {
        decoder->is_later_version = true;
        return odp_scan_fail(scanner, start, "not OData V2");
    }
    scanner->met_deletion = odp_slice_is(name, "__deleted");
    if (scanner->met_deletion)
        return odp_scan_fail(scanner, start, "deletions are listed under __deleted, which is not supported");
    if (odp_slice_is(name, "error")) {
        if (!odp_scan_value(scanner, at)) return NULL;
        decoder->error = at;
        return odp_scan_fail(scanner, at, "an error");
    }
    if (odp_slice_is(name, "__next"))
        at = read_link(decoder, at, &decoder->next_link);
    else if (odp_slice_is(name, "__delta"))
        at = read_link(decoder, at, &decoder->delta_link);
    else if (odp_slice_is(name, "__count"))
        at = read_count(decoder, at);
    else
        at = odp_scan_value(scanner, at);
    return at ? move_to(decoder, decoder->place, false, at) : NULL;
}

static const char *read_row(odp_decoder *decoder, const char *at)
{
    const char *above = decoder->input.data + decoder->above;
    const char *end = odp_row_read(&decoder->rows, &decoder->scanner, at, above, decoder->batch);
    if (decoder->rows.is_error) decoder->error = at;
    decoder->is_within_row = !end;
    if (!end) return NULL;
    decoder->above = (size_t)(at - decoder->input.data);
    decoder->wanted = decoder->rows.row_bytes; /* the next is likely to be as long */
    return move_to(decoder, IN_ROWS, false, end);
}

static const char *step(odp_decoder *decoder, const char *at)
{
    odp_scanner *scanner = &decoder->scanner;
    if (decoder->place == AFTER_DOCUMENT) return odp_scan_fail(scanner, at, "something follows the document");
    if (decoder->place == BEFORE_DOCUMENT)
        return *at == '{' ? move_to(decoder, IN_DOCUMENT, true, at + 1) : odp_scan_fail(scanner, at, "not JSON rows");
    bool closed;
    if (!(at = odp_scan_next(scanner, at, decoder->place == IN_ROWS ? ']' : '}', decoder->is_first, &closed)))
        return NULL;
    if (!closed) return decoder->place == IN_ROWS ? read_row(decoder, at) : read_member(decoder, at);
    if (decoder->place == IN_ROWS) return move_to(decoder, decoder->around_rows, false, at);
    if (!decoder->has_rows) return odp_scan_fail(scanner, at - 1, "there is no array of results");
    return move_to(decoder, decoder->place == IN_DATA ? IN_DOCUMENT : AFTER_DOCUMENT, false, at);
}

/* Asking again would bring the same, so this has no cause that is retried. */
static odp_status fail_over_limit(const odp_decoder *decoder, odp_error *err)
{
    odp_error_set(err, ODP_ERROR, "%s", decoder->scanner.problem);
    if (decoder->rows.oversized) odp_context(err, "field %s", decoder->rows.oversized);
    return odp_set_remedy(err, ODP_REMEDY_LEAVE_FIELD_OUT);
}

static odp_status fail_malformed(odp_decoder *decoder, odp_error *err)
{
    odp_scanner *scanner = &decoder->scanner;
    if (decoder->rows.out_of_memory || scanner->unescaped.failed || decoder->arena.failed) return odp_fail_memory(err);
    if (scanner->is_over_limit) return fail_over_limit(decoder, err);
    if (decoder->rows.local_times)
        return odp_fail_remedy(
            err, ODP_DECISION, ODP_REMEDY_RELOAD,
            "a reload is needed: SAP sends %s with an offset from UTC, and the stored rows are from a "
            "release that kept such times as local ones",
            decoder->rows.local_times);
    if (decoder->is_later_version)
        return odp_fail_hint(err, ODP_ERROR,
                             "use the service's OData V2 form; on API gateways it often has its own path",
                             "the service answers in the JSON of OData V3 or V4, although that of V2 was asked for");
    const char *end = decoder->error ? odp_scan_value(scanner, decoder->error) : NULL;
    if (end) return odp_fault_explain(200, decoder->error, (size_t)(end - decoder->error), err);
    char quoted[QUOTED_BYTES + 1] = "";
    for (int i = 0; i < QUOTED_BYTES && scanner->stopped_at + i < scanner->end; i++) {
        unsigned char byte = (unsigned char)scanner->stopped_at[i];
        quoted[i] = (char)(byte >= ' ' && byte < 0x7F ? byte : '?');
    }
    odp_error_set(err, ODP_ERROR, "the page cannot be read: %s, at byte %" PRIu64 " (%s)", scanner->problem,
                  decoder->dropped + (uint64_t)(scanner->stopped_at - decoder->input.data), quoted);
    err->quoted_bytes = strlen(" ()") + strlen(quoted);
    if (scanner->met_deletion) return odp_set_remedy(err, ODP_REMEDY_RELOAD); /* a load has no deletions */
    odp_hint(err, "SAP may have failed in mid-reply; its administrators find that in /IWFND/ERROR_LOG or ST22");
    err->cause = ODP_CAUSE_DUMP;
    return ODP_ERROR;
}

static odp_status fail_cut_off(const odp_decoder *decoder, odp_error *err)
{
    odp_error_set(err, ODP_LATER, "the page was cut off after %" PRIu64 " bytes",
                  decoder->dropped + decoder->input.size);
    odp_hint(err, "try again later");
    err->cause = ODP_CAUSE_TRANSIENT;
    return ODP_LATER;
}

static odp_status fail_too_long(odp_error *err)
{
    return odp_fail_remedy(err, ODP_ERROR, ODP_REMEDY_LEAVE_FIELD_OUT, "the page has a row of more than %d MiB",
                           ODP_MAX_ROW_BYTES >> 20);
}

/* Drops what is no longer needed, once that is at least as much as has to be moved. */
static void compact(odp_decoder *decoder)
{
    /* A run of white space must not hold the last row, and so all that follows it, in memory. */
    if (decoder->used - decoder->above > 2 * decoder->rows.row_bytes) decoder->rows.row_bytes = 0;
    if (!decoder->rows.row_bytes) decoder->above = decoder->used;
    size_t unneeded = decoder->above;
    size_t kept = decoder->input.size - unneeded;
    if (unneeded < kept) return;
    memmove(decoder->input.data, decoder->input.data + unneeded, kept);
    decoder->input.size = kept;
    decoder->used -= unneeded;
    decoder->above = 0;
    decoder->dropped += unneeded;
}

/* The cells of an incomplete row can fill a batch too, but then that row has to join it first. */
static bool has_full_batch(const odp_decoder *decoder)
{
    return !decoder->is_within_row && odp_batch_is_full(decoder->batch);
}

/* Steps until the batch is full or the input is used up. */
static odp_status run(odp_decoder *decoder, bool is_complete, odp_error *err)
{
    odp_scanner *scanner = &decoder->scanner;
    while (!has_full_batch(decoder)) {
        const char *start = odp_scan_space(decoder->input.data + decoder->used);
        size_t available = (size_t)(scanner->end - start);
        decoder->used = (size_t)(start - decoder->input.data);
        if (available == 0 || (available < decoder->wanted && !is_complete)) break;
        decoder->wanted = 0;
        const char *end = step(decoder, start);
        if (end) {
            if (end - start > ODP_MAX_ROW_BYTES) return fail_too_long(err);
            decoder->used = (size_t)(end - decoder->input.data);
            continue;
        }
        if (scanner->stopped_at < scanner->end) return fail_malformed(decoder, err);
        if (available > ODP_MAX_ROW_BYTES) return fail_too_long(err);
        /* Waiting for twice as much keeps the time linear, however small the pieces are. */
        decoder->wanted = available < ODP_MAX_ROW_BYTES / 2 ? 2 * available : ODP_MAX_ROW_BYTES + 1;
        break;
    }
    return ODP_OK;
}

odp_status odp_decoder_next(odp_decoder *decoder, bool is_complete, odp_batch **batch, odp_error *err)
{
    *batch = NULL;
    char *padding = odp_buf_room(&decoder->input, ODP_SCAN_PADDING);
    if (!decoder->batch) decoder->batch = odp_batch_new(decoder->rows.schema->count);
    if (!padding || decoder->input.failed || !decoder->batch) return odp_fail_memory(err);
    memset(padding, 0, ODP_SCAN_PADDING);
    decoder->scanner.end = padding;
    ODP_TRY(run(decoder, is_complete, err));
    if (decoder->batch->arena.failed) return odp_fail_memory(err);
    if (!has_full_batch(decoder)) {
        if (!is_complete) {
            compact(decoder);
            return ODP_OK;
        }
        if (decoder->place != AFTER_DOCUMENT) return fail_cut_off(decoder, err);
        if (decoder->batch->row_count == 0) return ODP_OK;
    }
    ODP_TRY(odp_batch_seal(decoder->batch, err));
    *batch = decoder->batch;
    decoder->batch = NULL;
    return ODP_OK;
}
