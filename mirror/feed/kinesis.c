/* kinesis.c - the target kinesis://stream.
 *
 * PutRecords keeps no order, least of all for records that fail and are sent again. It need not: a batch comes from one
 * step, so it has at most one change for a row, and `put` returns only once the stream has all of its records. */
#include <stdio.h>

#include "core/os/clock.h"
#include "core/parse_json.h"
#include "feed/aws.h"
#include "feed/aws_errors.h"
#include "feed/partition.h"

enum {
    MOST_RECORDS = 500,
    MOST_RECORD_BYTES = 1 << 20, /* this and the next count partition keys too */
    MOST_REQUEST_BYTES = 5 << 20,
    LONGEST_NAME = 128,
    FRUITLESS_ATTEMPTS = 7, /* their waits outlast the second by which a shard's allowance is counted */
    FIRST_WAIT_MS = 50,
    READ_BYTES = 64 << 10,
    CODE_BYTES = 64,
};

static const feed_aws_service service = {"Kinesis", "kinesis", "AWS_ENDPOINT_URL_KINESIS", 1 << 20};

/* The records of one request that the stream does not have yet. */
typedef struct sender {
    feed_aws *aws;
    json_t *waiting;
    size_t waiting_bytes;
    odp_buf key, encoded;
} sender;

typedef struct call {
    feed_aws *aws;
    odp_buf body;
} call;

static CURLcode shape_call(void *context)
{
    call *self = context;
    FEED_AWS_SET(self->aws, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)self->body.size);
    FEED_AWS_SET(self->aws, CURLOPT_POSTFIELDS, odp_buf_text(&self->body));
    return CURLE_OK;
}

/* Without a namespace, and without whatever else a server may have put there. */
static const char *read_code(const json_t *object, const char *member, char code[CODE_BYTES])
{
    const char *text = json_string_value(json_object_get(object, member));
    if (text && strchr(text, '#')) text = strchr(text, '#') + 1;
    if (!text || sscanf(text, "%63[A-Za-z0-9.]", code) != 1) *code = '\0';
    return code;
}

static odp_status judge_reply(feed_aws *aws, const json_t *reply, odp_error *err)
{
    char code[CODE_BYTES];
    if (aws->status == 200) return ODP_OK;
    /* A wrong clock gets the code of a wrong key. */
    const char *text = odp_buf_text(&aws->reply);
    bool is_late = strstr(text, "Signature expired") || strstr(text, "Signature not yet current");
    return feed_kinesis_fail(aws->status, is_late ? "RequestExpired" : read_code(reply, "__type", code), aws->place,
                             err);
}

static int add_to_body(const char *bytes, size_t size, void *body)
{
    odp_buf_add(body, bytes, size);
    return 0;
}

/* `records` may be NULL. Free *reply also after a failure; it is NULL for a reply that is no JSON. */
static odp_status ask(feed_aws *aws, const char *action, json_t *records, json_t **reply, odp_error *err)
{
    call self = {.aws = aws};
    char action_header[64];
    snprintf(action_header, sizeof action_header, "X-Amz-Target: Kinesis_20131202.%s", action);
    const char *headers[] = {"Content-Type: application/x-amz-json-1.1", action_header, NULL};
    json_t *request = json_pack("{ss sO*}", "StreamName", aws->place, "Records", records);
    bool is_written = request && json_dump_callback(request, add_to_body, &self.body, JSON_COMPACT) == 0;
    json_decref(request);
    char *url = sqlite3_mprintf("%s/", aws->url);
    *reply = NULL;
    odp_status rc = is_written && url && !self.body.failed ? feed_aws_send(aws, url, headers, shape_call, &self, err)
                                                           : odp_fail_memory(err);
    sqlite3_free(url);
    odp_buf_free(&self.body);
    ODP_TRY(rc);
    ODP_TRY(odp_parse_json(odp_buf_text(&aws->reply), aws->reply.size, 0, reply, NULL, err));
    return judge_reply(aws, *reply, err);
}

static odp_status fail_foreign(const feed_aws *aws, odp_error *err)
{
    return odp_fail_hint(err, ODP_ERROR, "check AWS_ENDPOINT_URL, and any proxy on the way",
                         "the reply from %s is not one of Kinesis", aws->endpoint.origin);
}

/* Only a sequence number proves that a record has arrived. The failure that is returned is one that waiting will not
 * mend, if there is any. */
static odp_status keep_failed(sender *self, const json_t *results, odp_error *err)
{
    odp_status rc = ODP_OK;
    if (json_array_size(results) != json_array_size(self->waiting)) return fail_foreign(self->aws, err);
    for (size_t i = json_array_size(results); i-- > 0;) {
        char code[CODE_BYTES];
        const json_t *result = json_array_get(results, i);
        if (!*read_code(result, "ErrorCode", code) && json_is_string(json_object_get(result, "SequenceNumber")))
            json_array_remove(self->waiting, i);
        else if (rc == ODP_OK || rc == ODP_LATER)
            rc = *code ? feed_kinesis_fail(self->aws->status, code, self->aws->place, err)
                       : fail_foreign(self->aws, err);
    }
    return rc;
}

static odp_status send_waiting(sender *self, odp_error *err)
{
    for (int fruitless = 0; json_array_size(self->waiting);) {
        json_t *reply;
        size_t count = json_array_size(self->waiting);
        odp_status rc = ask(self->aws, "PutRecords", self->waiting, &reply, err);
        if (rc == ODP_OK) rc = keep_failed(self, json_object_get(reply, "Records"), err);
        json_decref(reply);
        fruitless = json_array_size(self->waiting) < count ? 1 : fruitless + 1;
        if (rc == ODP_LATER && fruitless < FRUITLESS_ATTEMPTS)
            rc = odp_clock_wait(FIRST_WAIT_MS << (fruitless - 1), &self->aws->target->cancel, err);
        ODP_TRY(rc);
    }
    self->waiting_bytes = 0;
    return ODP_OK;
}

static odp_status add_record(sender *self, const char *key, size_t key_size, const char *data, size_t size,
                             odp_error *err)
{
    if (key_size + size > MOST_RECORD_BYTES)
        return odp_fail_hint(err, ODP_ERROR, "leave its long fields out with odp-mirror set, and add --restart",
                             "the record of %.*s is larger than the 1 MiB that Kinesis takes", (int)key_size, key);
    if (json_array_size(self->waiting) == MOST_RECORDS || self->waiting_bytes + key_size + size > MOST_REQUEST_BYTES)
        ODP_TRY(send_waiting(self, err));
    self->waiting_bytes += key_size + size;
    self->encoded.size = 0;
    odp_buf_base64(&self->encoded, data, size);
    ODP_TRY(odp_buf_check(&self->encoded, err));
    json_t *record = json_pack("{ss% ss}", "PartitionKey", key, key_size, "Data", odp_buf_text(&self->encoded));
    return json_array_append_new(self->waiting, record) == 0 ? ODP_OK : odp_fail_memory(err);
}

/* Appends the next piece of the contents, and moves the offset past it. */
static odp_status read_more(const feed_parcel *parcel, int64_t *offset, odp_buf *text, odp_error *err)
{
    char *room = odp_buf_room(text, READ_BYTES);
    if (!room) return odp_fail_memory(err);
    int64_t size = odp_spool_read(parcel->contents, *offset, room, READ_BYTES);
    if (size <= 0) return odp_fail(err, ODP_ERROR, "cannot read %s", parcel->path);
    text->size += (size_t)size;
    *offset += size;
    return ODP_OK;
}

static odp_status add_lines(sender *self, const feed_parcel *parcel, odp_buf *text, odp_error *err)
{
    for (int64_t offset = 0; offset < parcel->size;) {
        ODP_TRY(read_more(parcel, &offset, text, err));
        const char *line = text->data;
        for (const char *end; (end = memchr(line, '\n', (size_t)(text->data + text->size - line))); line = end + 1) {
            const char *tab = memchr(line, '\t', (size_t)(end - line));
            if (!tab) return odp_fail(err, ODP_ERROR, "%s has been changed by someone else", parcel->path);
            ODP_TRY(add_record(self, line, (size_t)(tab - line), tab + 1, (size_t)(end - tab), err));
        }
        text->size -= (size_t)(line - text->data);
        memmove(text->data, line, text->size);
    }
    return ODP_OK;
}

/* As one record, so that a reader gets all of it or nothing. */
static odp_status add_notice(sender *self, const feed_parcel *parcel, odp_buf *text, odp_error *err)
{
    json_t *head =
        json_pack("{ss ss sI}", "_notice", parcel->kind, "_table", parcel->table, "_sync", (json_int_t)parcel->sync);
    text->failed |= !head || json_dump_callback(head, add_to_body, text, JSON_COMPACT) != 0;
    json_decref(head);
    ODP_TRY(odp_buf_check(text, err));
    text->size--; /* the closing brace */
    odp_buf_puts(text, ",\"fields\":[");
    for (int64_t offset = 0; offset < parcel->size;) ODP_TRY(read_more(parcel, &offset, text, err));
    if (parcel->size) text->size--; /* the last line's end */
    for (size_t i = 0; i < text->size; i++)
        if (text->data[i] == '\n') text->data[i] = ',';
    odp_buf_puts(text, "]}\n");
    odp_buf name = {0};
    odp_buf_printf(&name, FEED_NOTICE_FOLDER "/%s", parcel->table);
    feed_partition_fit(&name, &self->key);
    odp_buf_free(&name);
    if (text->failed || self->key.failed) return odp_fail_memory(err);
    return add_record(self, self->key.data, self->key.size, text->data, text->size, err);
}

static odp_status put(feed_target *target, const feed_parcel *parcel, odp_error *err)
{
    sender self = {.aws = target->state, .waiting = json_array()};
    odp_buf text = {0};
    odp_status rc = (strcmp(parcel->kind, FEED_DATA) == 0 ? add_lines : add_notice)(&self, parcel, &text, err);
    if (rc == ODP_OK) rc = send_waiting(&self, err);
    json_decref(self.waiting);
    odp_buf_free(&self.key);
    odp_buf_free(&self.encoded);
    odp_buf_free(&text);
    return rc;
}

static odp_status describe_stream(const feed_aws *aws, const json_t *summary, odp_buf *finding, odp_error *err)
{
    char state[CODE_BYTES];
    if (!*read_code(summary, "StreamStatus", state)) return fail_foreign(aws, err);
    if (strcmp(state, "ACTIVE") != 0 && strcmp(state, "UPDATING") != 0)
        return odp_fail_hint(err, strcmp(state, "CREATING") == 0 ? ODP_LATER : ODP_ERROR,
                             "it takes records only while it is active", "the stream %s is %s", aws->place, state);
    long long shards = json_integer_value(json_object_get(summary, "OpenShardCount"));
    odp_buf_printf(finding,
                   "the stream %s at %s is active, with %lld shard%s; nothing was put, so that right is untried",
                   aws->place, aws->endpoint.origin, shards, shards == 1 ? "" : "s");
    return ODP_OK;
}

static odp_status check(feed_target *target, odp_buf *finding, odp_error *err)
{
    feed_aws *aws = target->state;
    json_t *reply;
    char code[CODE_BYTES];
    odp_status rc = ask(aws, "DescribeStreamSummary", NULL, &reply, err);
    if (rc == ODP_OK) rc = describe_stream(aws, json_object_get(reply, "StreamDescriptionSummary"), finding, err);
    /* A feed does not need this right. */
    if (rc == ODP_AUTH && strcmp(read_code(reply, "__type", code), "AccessDeniedException") == 0) {
        odp_buf_printf(finding,
                       "Kinesis at %s knows these credentials, but lacking kinesis:DescribeStreamSummary they cannot "
                       "see whether the stream is there",
                       aws->endpoint.origin);
        rc = ODP_OK;
    }
    json_decref(reply);
    return rc;
}

odp_status feed_kinesis_open(const char *stream, feed_target *target, odp_error *err)
{
    int size = (int)strspn(stream, FEED_AWS_NAME_CHARACTERS);
    if (!size || size > LONGEST_NAME || stream[size + (stream[size] == '/')])
        return odp_fail_hint(err, ODP_USAGE, "write kinesis://STREAM, and put an endpoint in AWS_ENDPOINT_URL",
                             "the target does not name a stream");
    target->kind = "kinesis";
    target->is_partitioned = true;
    target->put = put;
    target->check = check;
    ODP_TRY(feed_aws_open(target, &service, NULL, err));
    feed_aws *aws = target->state;
    aws->place = feed_target_text(target, "%.*s", size, stream);
    target->identity = feed_target_text(target, "%s/%s", aws->url, aws->place);
    return ODP_OK;
}
