#include "odata/http/fault.h"

#include <expat.h>

#include "core/buf.h"
#include "core/parse_json.h"

enum { MESSAGE_BYTES = 400, DETAIL_BYTES = 200, CODE_BYTES = 64, MOST_DETAILS = 64 };

typedef struct fault {
    odp_buf code;
    odp_buf message;
    odp_buf transaction;
    odp_buf details;
    odp_buf detail_codes; /* each followed by a blank */
    int detail_count;
} fault;

/* Long texts are cut, so that what follows them still fits in a message. */
static void add_clipped(const char *text, size_t limit, odp_buf *out)
{
    size_t size = text ? strlen(text) : 0;
    bool is_long = size > limit;
    if (is_long)
        for (size = limit; size > 0 && ((unsigned char)text[size] & 0xC0) == 0x80;) size--;
    odp_buf_add(out, text, size);
    if (is_long) odp_buf_puts(out, "...");
}

static void add_detail(fault *found, const char *code, const char *message)
{
    if (found->detail_count++ >= MOST_DETAILS) return;
    bool has_code = code && *code && strcmp(code, odp_buf_text(&found->code)) != 0;
    bool has_message = message && *message && strcmp(message, odp_buf_text(&found->message)) != 0;
    if (!has_code && !has_message) return;
    odp_buf_puts(&found->details, ";");
    if (has_message) {
        odp_buf_byte(&found->details, ' ');
        add_clipped(message, DETAIL_BYTES, &found->details);
    }
    if (has_code) {
        odp_buf_puts(&found->details, " [");
        add_clipped(code, CODE_BYTES, &found->details);
        odp_buf_byte(&found->details, ']');
        odp_buf_printf(&found->detail_codes, "%s ", code);
    }
}

static const char *member_text(const json_t *object, const char *name)
{
    const json_t *member = json_object_get(object, name);
    return json_string_value(json_is_object(member) ? json_object_get(member, "value") : member);
}

static void read_json(const char *body, size_t size, fault *found)
{
    json_t *document;
    odp_error no_memory;
    if (odp_parse_json(body, size, JSON_DECODE_INT_AS_REAL, &document, NULL, &no_memory) != ODP_OK) {
        found->details.failed = true;
        return;
    }
    const json_t *error = json_object_get(document, "error") ? json_object_get(document, "error") : document;
    const json_t *inner = json_object_get(error, "innererror");
    const json_t *details = json_object_get(inner, "errordetails");
    add_clipped(member_text(error, "code"), CODE_BYTES, &found->code);
    add_clipped(member_text(error, "message"), MESSAGE_BYTES, &found->message);
    add_clipped(member_text(inner, "transactionid"), CODE_BYTES, &found->transaction);
    for (size_t i = 0; i < json_array_size(details); i++) {
        const json_t *detail = json_array_get(details, i);
        add_detail(found, member_text(detail, "code"), member_text(detail, "message"));
    }
    json_decref(document);
}

typedef struct xml_reader {
    XML_Parser parser;
    fault *found;
    int depth;
    odp_buf text;
    odp_buf detail_code;
    odp_buf detail_message;
} xml_reader;

static bool is_named(const char *name, const char *local)
{
    const char *colon = strchr(name, ':');
    return strcmp(colon ? colon + 1 : name, local) == 0;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    xml_reader *reader = context;
    if (reader->depth++ == 0 && !is_named(name, "error")) XML_StopParser(reader->parser, XML_FALSE);
    reader->text.size = 0;
}

static void on_text(void *context, const char *text, int size)
{
    odp_buf_add(&((xml_reader *)context)->text, text, (size_t)size);
}

static void on_end(void *context, const char *name)
{
    xml_reader *reader = context;
    fault *found = reader->found;
    const char *text = odp_buf_text(&reader->text);
    bool is_outer = --reader->depth == 1;
    if (is_named(name, "code")) add_clipped(text, CODE_BYTES, is_outer ? &found->code : &reader->detail_code);
    if (is_named(name, "message"))
        add_clipped(text, MESSAGE_BYTES, is_outer ? &found->message : &reader->detail_message);
    if (is_named(name, "transactionid")) add_clipped(text, CODE_BYTES, &found->transaction);
    if (is_named(name, "errordetail")) {
        add_detail(found, odp_buf_text(&reader->detail_code), odp_buf_text(&reader->detail_message));
        reader->detail_code.size = reader->detail_message.size = 0;
    }
}

/* A document type could declare entities, and no OData error has one. */
static void on_doctype(void *context, const char *name, const char *system_id, const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    XML_StopParser(((xml_reader *)context)->parser, XML_FALSE);
}

static void read_xml(const char *body, size_t size, fault *found)
{
    xml_reader reader = {.parser = XML_ParserCreate(NULL), .found = found};
    if (reader.parser) {
        XML_SetUserData(reader.parser, &reader);
        XML_SetElementHandler(reader.parser, on_start, on_end);
        XML_SetCharacterDataHandler(reader.parser, on_text);
        XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
        XML_Parse(reader.parser, body, (int)size, XML_TRUE); /* what came before a flaw is still worth showing */
        XML_ParserFree(reader.parser);
    }
    found->details.failed |=
        !reader.parser || reader.text.failed || reader.detail_code.failed || reader.detail_message.failed;
    odp_buf_free(&reader.text);
    odp_buf_free(&reader.detail_code);
    odp_buf_free(&reader.detail_message);
}

typedef struct rule {
    const char *code; /* SAP's, or NULL for any */
    int first_status;
    int last_status;
    bool needs_odata_body;
    odp_status status;
    odp_cause cause;
    const char *meaning;
    const char *hint;
} rule;

/* The first that fits applies. Texts depend on the logon language, so only codes and statuses decide. */
static const rule rules[] = {
    {"RSODP_ODATA/013", 0, 999, true, ODP_LATER, ODP_CAUSE_CANNOT_OPEN, "SAP cannot open the extraction",
     "another extraction may be running; try again later, or have its request closed in ODQMON"},
    {"RSODP_ODATA/012", 0, 999, true, ODP_LATER, ODP_CAUSE_PAGE_GONE, "SAP cannot deliver this page",
     "the extraction has to start over; try again later"},
    {"/IWFND/MED/170", 0, 999, true, ODP_ERROR, ODP_CAUSE_NOT_FOUND, "SAP has no such service",
     "check the name, and that the service is registered in /IWFND/MAINT_SERVICE"},
    {NULL, 200, 200, false, ODP_ERROR, ODP_CAUSE_DUMP, "SAP sent an error in place of rows",
     "SAP's administrators find the cause in /IWFND/ERROR_LOG or ST22"},
    {NULL, 202, 202, false, ODP_LATER, ODP_CAUSE_TRANSIENT, "the server is still preparing its reply",
     "try again later, or allow the system more retries"},
    {NULL, 300, 399, false, ODP_ERROR, ODP_CAUSE_NONE, "the server redirects, and redirects are not followed",
     "set the system's URL to the final address; a redirect to a single sign-on page needs Basic logon enabled"},
    {NULL, 400, 400, false, ODP_ERROR, ODP_CAUSE_REJECTED, "SAP rejected the request",
     "SAP's administrators find the cause in /IWFND/ERROR_LOG"},
    {NULL, 403, 403, false, ODP_ERROR, ODP_CAUSE_NONE, "SAP denied access",
     "have the user's authorisation for the service checked (SU53), and that the service is active"},
    {NULL, 404, 404, false, ODP_ERROR, ODP_CAUSE_NOT_FOUND, "SAP has no such service or set",
     "check the name, and that the service's node is active in SICF"},
    {NULL, 406, 406, false, ODP_ERROR, ODP_CAUSE_NONE, "the service cannot answer in the JSON of OData V2",
     "use the service's OData V2 form, and have JSON enabled for it"},
    {NULL, 408, 408, false, ODP_LATER, ODP_CAUSE_TRANSIENT, "the server timed out", "try again later"},
    {NULL, 410, 410, false, ODP_ERROR, ODP_CAUSE_NOT_FOUND, "SAP no longer has what was asked for", ""},
    {NULL, 429, 429, false, ODP_LATER, ODP_CAUSE_TRANSIENT, "the server is busy", "try again later"},
    {NULL, 500, 500, true, ODP_ERROR, ODP_CAUSE_DUMP, "SAP failed",
     "SAP's administrators find the cause in /IWFND/ERROR_LOG or ST22"},
    {NULL, 500, 500, false, ODP_LATER, ODP_CAUSE_TRANSIENT, "the server failed or timed out",
     "try again later; if it persists, use a smaller page size or have the ICM time-out raised"},
    {NULL, 501, 501, true, ODP_ERROR, ODP_CAUSE_NONE, "the service does not offer this",
     "check that the set can be read as a whole"},
    {NULL, 500, 599, false, ODP_LATER, ODP_CAUSE_TRANSIENT, "the server is unavailable", "try again later"},
};

static bool is_odata(const fault *found)
{
    return found->code.size || found->message.size;
}

static bool fits(const rule *candidate, int http_status, fault *found)
{
    if (http_status < candidate->first_status || http_status > candidate->last_status) return false;
    if (candidate->needs_odata_body && !is_odata(found)) return false;
    return !candidate->code || strcmp(odp_buf_text(&found->code), candidate->code) == 0 ||
           strstr(odp_buf_text(&found->detail_codes), candidate->code);
}

static odp_status report(int http_status, fault *found, odp_error *err)
{
    static const rule otherwise = {
        .status = ODP_ERROR, .meaning = "the reply is not one of OData", .hint = "check the system's URL"};
    const rule *chosen = &otherwise;
    for (int i = ODP_COUNT(rules) - 1; i >= 0; i--)
        if (fits(&rules[i], http_status, found)) chosen = &rules[i];
    odp_error_set(err, chosen->status, "%s (HTTP %d%s%s%s%s)%s%s%s", chosen->meaning, http_status,
                  found->code.size ? ", " : "", odp_buf_text(&found->code),
                  found->transaction.size ? ", transaction " : "", odp_buf_text(&found->transaction),
                  found->message.size ? ": " : "", odp_buf_text(&found->message), odp_buf_text(&found->details));
    odp_hint(err, "%s", chosen->hint);
    err->cause = chosen->cause;
    err->quoted_bytes = (found->message.size ? strlen(": ") : 0) + found->message.size + found->details.size;
    return chosen->status;
}

static void read_fault(const char *body, size_t size, fault *found)
{
    read_json(body, size, found);
    if (!is_odata(found)) read_xml(body, size, found);
}

/* False if memory had run out. */
static bool release(fault *found)
{
    odp_buf *parts[] = {&found->code, &found->message, &found->transaction, &found->details, &found->detail_codes};
    bool is_whole = true;
    for (int i = 0; i < ODP_COUNT(parts); i++) {
        is_whole &= !parts[i]->failed;
        odp_buf_free(parts[i]);
    }
    return is_whole;
}

odp_status odp_fault_explain(int http_status, const char *body, size_t size, odp_error *err)
{
    fault found = {0};
    read_fault(body, size, &found);
    odp_status rc = report(http_status, &found, err);
    return release(&found) ? rc : odp_fail_memory(err);
}

bool odp_fault_is_odata(const char *body, size_t size)
{
    fault found = {0};
    read_fault(body, size, &found);
    bool answer = is_odata(&found);
    release(&found);
    return answer;
}
