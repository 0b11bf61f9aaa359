/* s3.c - the target s3://bucket/prefix. */
#include <stdio.h>

#include "core/os/clock.h"
#include "feed/aws.h"
#include "feed/aws_errors.h"
#include "feed/digest.h"
#include "odata/http/url.h"

enum { ATTEMPTS = 3, FIRST_WAIT_MS = 200 };

static const feed_aws_service service = {"S3", "s3", "AWS_ENDPOINT_URL_S3", FEED_START_BYTES};

typedef struct exchange {
    feed_target *target;
    const char *name;
    const feed_parcel *parcel; /* NULL unless it is a PUT */
    bool is_head;
    int64_t sent;
} exchange;

static size_t supply(char *bytes, size_t size, size_t count, void *context)
{
    exchange *self = context;
    int64_t taken = odp_spool_read(self->parcel->contents, self->sent, bytes, size * count);
    if (taken < 0) return CURL_READFUNC_ABORT;
    self->sent += taken;
    return (size_t)taken;
}

static int rewind_to(void *context, curl_off_t offset, int origin)
{
    ((exchange *)context)->sent = offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static CURLcode shape_request(void *context)
{
    exchange *self = context;
    const feed_aws *s3 = self->target->state;
    if (self->is_head) FEED_AWS_SET(s3, CURLOPT_NOBODY, 1L);
    if (!self->parcel) return CURLE_OK;
    FEED_AWS_SET(s3, CURLOPT_UPLOAD, 1L);
    FEED_AWS_SET(s3, CURLOPT_INFILESIZE_LARGE, (curl_off_t)self->parcel->size);
    FEED_AWS_SET(s3, CURLOPT_READFUNCTION, supply);
    FEED_AWS_SET(s3, CURLOPT_READDATA, self);
    FEED_AWS_SET(s3, CURLOPT_SEEKFUNCTION, rewind_to);
    FEED_AWS_SET(s3, CURLOPT_SEEKDATA, self);
    return CURLE_OK;
}

static odp_status attempt(exchange *self, const char *url, const char *hash_header, odp_error *err)
{
    feed_aws *s3 = self->target->state;
    char code[64]; /* S3's name for an error */
    self->sent = 0;
    ODP_TRY(feed_aws_send(s3, url, (const char *[]){hash_header, NULL}, shape_request, self, err));
    const char *element = strstr(odp_buf_text(&s3->reply), "<Code>");
    if (!element || sscanf(element, "<Code>%63[A-Za-z0-9.]", code) != 1) *code = 0;
    bool is_absent = s3->status == 404 && !self->parcel && strcmp(code, "NoSuchBucket") != 0;
    return s3->status == 200 || is_absent ? ODP_OK : feed_s3_fail(s3->status, code, self->name, err);
}

static odp_status perform(exchange *self, odp_error *err)
{
    char hash_header[32 + FEED_DIGEST_BYTES] = "x-amz-content-sha256: ";
    /* The signature covers this, so S3 refuses contents that were damaged on the way. */
    ODP_TRY(feed_digest_parcel(self->parcel, hash_header + strlen(hash_header), err));
    odp_buf url = {0};
    odp_buf_puts(&url, self->target->identity);
    odp_url_encode(self->name, strlen(self->name), "/", &url);
    odp_status rc = url.failed ? odp_fail_memory(err) : attempt(self, odp_buf_text(&url), hash_header, err);
    for (int done = 1; rc == ODP_LATER && done < ATTEMPTS; done++) {
        rc = odp_clock_wait((int64_t)FIRST_WAIT_MS * done * done, &self->target->cancel, err);
        if (rc == ODP_OK) rc = attempt(self, odp_buf_text(&url), hash_header, err);
    }
    odp_buf_free(&url);
    return rc;
}

static odp_status put(feed_target *target, const feed_parcel *parcel, odp_error *err)
{
    return perform(&(exchange){.target = target, .name = parcel->name, .parcel = parcel}, err);
}

static odp_status get(feed_target *target, const char *name, odp_buf *start, bool *found, odp_error *err)
{
    const feed_aws *s3 = target->state;
    exchange self = {.target = target, .name = name, .is_head = !start};
    odp_status rc = perform(&self, err);
    /* The reply to a HEAD has no body, and so does not say why it was refused. */
    if (rc != ODP_OK && self.is_head && (s3->status == 400 || s3->status == 403)) {
        self.is_head = false;
        rc = perform(&self, err);
    }
    *found = s3->status == 200;
    if (start && *found) odp_buf_add(start, s3->reply.data, s3->reply.size);
    return rc == ODP_OK && start ? odp_buf_check(start, err) : rc;
}

/* A file that is missing is reported so only to a user who may list and get. */
static odp_status check(feed_target *target, odp_buf *finding, odp_error *err)
{
    odp_buf start = {0};
    bool found;
    odp_status rc = get(target, FEED_MARKER_FOLDER "/doctor", &start, &found, err);
    odp_buf_free(&start);
    odp_buf_printf(finding,
                   "S3 at %s has the bucket and lets these credentials read; nothing was put, so that right is untried",
                   ((feed_aws *)target->state)->endpoint.origin);
    return rc;
}

static odp_status add_prefix(const char *prefix, odp_buf *url, odp_error *err)
{
    odp_buf_byte(url, '/');
    for (const char *at = prefix; *(at += strspn(at, "/")); at += strcspn(at, "/")) {
        size_t size = strcspn(at, "/");
        if (size <= 2 && strspn(at, ".") == size) return odp_fail(err, ODP_USAGE, "a prefix in S3 cannot hold . or ..");
        odp_url_encode(at, size, "", url);
        odp_buf_byte(url, '/');
    }
    return odp_buf_check(url, err);
}

odp_status feed_s3_open(const char *place, feed_target *target, odp_error *err)
{
    int name_size = (int)strspn(place, FEED_AWS_NAME_CHARACTERS);
    if (!name_size || *place == '.' || (place[name_size] && place[name_size] != '/'))
        return odp_fail_hint(err, ODP_USAGE, "write s3://BUCKET/PREFIX, and put an endpoint in AWS_ENDPOINT_URL",
                             "the target does not name a bucket");
    const char *bucket = feed_target_text(target, "%.*s", name_size, place);
    target->kind = "s3";
    target->most_bytes = (int64_t)5 << 30;
    target->put = put;
    target->get = get;
    target->check = check;
    /* AWS's certificate does not cover a name with dots. */
    ODP_TRY(feed_aws_open(target, &service, strchr(bucket, '.') ? NULL : bucket, err));
    const feed_aws *s3 = target->state;
    odp_buf url = {0};
    odp_buf_puts(&url, s3->url);
    if (!s3->is_host_prefixed) odp_buf_printf(&url, "/%s", bucket);
    odp_status rc = add_prefix(place + name_size, &url, err);
    target->identity = feed_target_text(target, "%s", odp_buf_text(&url));
    odp_buf_free(&url);
    return rc;
}
