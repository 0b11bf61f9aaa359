/* s3.c - the target s3://bucket/prefix. All that it knows of the account comes from AWS's variables. */
#include <curl/curl.h>
#include <stdio.h>

#include "core/os/clock.h"
#include "core/os/environment.h"
#include "core/os/internet.h"
#include "core/sqlite.h"
#include "core/units.h"
#include "feed/digest.h"
#include "feed/s3_errors.h"
#include "feed/target.h"
#include "odata/config/address.h"
#include "odata/http/url.h"

enum { ATTEMPTS = 3, FIRST_WAIT_MS = 200, CONNECT_S = 20, STALL_S = 120 };

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

typedef struct bucket {
    CURL *easy; /* kept for its connection */
    odp_address endpoint;
    const char *key_id, *secret, *token_header, *signing, *authorities;
} bucket;

typedef struct exchange {
    feed_target *target;
    const char *name;
    const feed_parcel *parcel; /* NULL unless it is a PUT */
    bool is_head;
    int64_t sent;
    long status;
    odp_buf reply;
    char code[64]; /* S3's name for an error. The rest of such a reply may repeat the credentials. */
} exchange;

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
    odp_buf *reply = context;
    size_t room = FEED_START_BYTES - reply->size;
    odp_buf_add(reply, bytes, size * count < room ? size * count : room);
    return size * count;
}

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

static int is_cancelled(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    odp_error ignored;
    return odp_cancel_check(context, &ignored) != ODP_OK;
}

#define SET(option, value)                                         \
    do {                                                           \
        CURLcode code = curl_easy_setopt(s3->easy, option, value); \
        if (code != CURLE_OK) return code;                         \
    } while (0)

static CURLcode set_authorities(const bucket *s3)
{
    if (s3->authorities) SET(CURLOPT_CAINFO, s3->authorities);
    if (s3->authorities || odp_internet_verifies_servers()) return CURLE_OK;
    odp_buf roots = {0};
    odp_internet_add_authorities(&roots);
    struct curl_blob blob = {roots.data, roots.size, CURL_BLOB_COPY};
    CURLcode code = roots.failed ? CURLE_OUT_OF_MEMORY : curl_easy_setopt(s3->easy, CURLOPT_CAINFO_BLOB, &blob);
    odp_buf_free(&roots);
    return code;
}

static CURLcode set_connection(const bucket *s3, odp_cancel *cancel)
{
    SET(CURLOPT_AWS_SIGV4, s3->signing);
    SET(CURLOPT_USERNAME, s3->key_id);
    SET(CURLOPT_PASSWORD, s3->secret);
    if (s3->endpoint.is_loopback) SET(CURLOPT_PROXY, "");
    SET(CURLOPT_USERAGENT, "odp-mirror/" ODP_VERSION);
    SET(CURLOPT_SSL_OPTIONS, (long)CURLSSLOPT_REVOKE_BEST_EFFORT);
    SET(CURLOPT_NOSIGNAL, 1L);
    SET(CURLOPT_CONNECTTIMEOUT, (long)CONNECT_S);
    SET(CURLOPT_LOW_SPEED_LIMIT, 1L);
    SET(CURLOPT_LOW_SPEED_TIME, (long)STALL_S);
    SET(CURLOPT_NOPROGRESS, 0L);
    SET(CURLOPT_XFERINFOFUNCTION, is_cancelled);
    SET(CURLOPT_XFERINFODATA, cancel);
    return set_authorities(s3);
}

static CURLcode set_request(const bucket *s3, exchange *self, const char *url, struct curl_slist *headers)
{
    SET(CURLOPT_URL, url);
    SET(CURLOPT_HTTPHEADER, headers);
    SET(CURLOPT_WRITEFUNCTION, receive);
    SET(CURLOPT_WRITEDATA, &self->reply);
    if (self->is_head) SET(CURLOPT_NOBODY, 1L);
    if (!self->parcel) return CURLE_OK;
    SET(CURLOPT_UPLOAD, 1L);
    SET(CURLOPT_INFILESIZE_LARGE, (curl_off_t)self->parcel->size);
    SET(CURLOPT_READFUNCTION, supply);
    SET(CURLOPT_READDATA, self);
    SET(CURLOPT_SEEKFUNCTION, rewind_to);
    SET(CURLOPT_SEEKDATA, self);
    return CURLE_OK;
}

static odp_status explain_transport(const exchange *self, CURLcode result, odp_error *err)
{
    const char *origin = ((const bucket *)self->target->state)->endpoint.origin;
    ODP_TRY(odp_cancel_check(&self->target->cancel, err));
    if (result == CURLE_OUT_OF_MEMORY || self->reply.failed) return odp_fail_memory(err);
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        return odp_fail_hint(err, ODP_ERROR, "set AWS_CA_BUNDLE to a PEM file with the authority that issued it",
                             "the certificate of %s cannot be verified", origin);
    return odp_fail_hint(err, ODP_LATER, "check the network and AWS_ENDPOINT_URL; the next run goes on from here",
                         "S3 at %s: %s", origin, curl_easy_strerror(result));
}

static odp_status judge_reply(exchange *self, odp_error *err)
{
    const char *code = strstr(odp_buf_text(&self->reply), "<Code>");
    if (!code || sscanf(code, "<Code>%63[A-Za-z0-9.]", self->code) != 1) *self->code = 0;
    bool is_absent = self->status == 404 && !self->parcel && strcmp(self->code, "NoSuchBucket") != 0;
    if (self->status == 200 || is_absent) return ODP_OK;
    return feed_s3_fail(self->status, self->code, self->name, err);
}

static odp_status attempt(exchange *self, const char *url, struct curl_slist *headers, odp_error *err)
{
    const bucket *s3 = self->target->state;
    self->sent = 0;
    self->reply.size = 0;
    curl_easy_reset(s3->easy);
    CURLcode result = set_connection(s3, &self->target->cancel);
    if (result == CURLE_OK) result = set_request(s3, self, url, headers);
    if (result == CURLE_OK) result = curl_easy_perform(s3->easy);
    if (result != CURLE_OK || self->reply.failed) return explain_transport(self, result, err);
    curl_easy_getinfo(s3->easy, CURLINFO_RESPONSE_CODE, &self->status);
    return judge_reply(self, err);
}

static odp_status perform(exchange *self, odp_error *err)
{
    bucket *s3 = self->target->state;
    char hash_header[32 + FEED_DIGEST_BYTES] = "x-amz-content-sha256: ";
    /* The signature covers this, so S3 refuses contents that were damaged on the way. */
    ODP_TRY(feed_digest_parcel(self->parcel, hash_header + strlen(hash_header), err));
    odp_buf url = {0};
    odp_buf_puts(&url, self->target->identity);
    odp_url_encode(self->name, strlen(self->name), "/", &url);
    if (!s3->easy) s3->easy = curl_easy_init();
    struct curl_slist *headers = curl_slist_append(NULL, hash_header);
    bool is_ready =
        s3->easy && !url.failed && headers && (!s3->token_header || curl_slist_append(headers, s3->token_header));
    odp_status rc = is_ready ? attempt(self, odp_buf_text(&url), headers, err) : odp_fail_memory(err);
    for (int done = 1; rc == ODP_LATER && done < ATTEMPTS; done++) {
        rc = odp_clock_wait((int64_t)FIRST_WAIT_MS * done * done, &self->target->cancel, err);
        if (rc == ODP_OK) rc = attempt(self, odp_buf_text(&url), headers, err);
    }
    curl_slist_free_all(headers);
    odp_buf_free(&url);
    return rc;
}

static odp_status put(feed_target *target, const feed_parcel *parcel, odp_error *err)
{
    exchange self = {.target = target, .name = parcel->name, .parcel = parcel};
    odp_status rc = perform(&self, err);
    odp_buf_free(&self.reply);
    return rc;
}

static odp_status get(feed_target *target, const char *name, odp_buf *start, bool *found, odp_error *err)
{
    exchange self = {.target = target, .name = name, .is_head = !start};
    odp_status rc = perform(&self, err);
    /* The reply to a HEAD has no body, and so does not say why it was refused. */
    if (rc != ODP_OK && self.is_head && (self.status == 400 || self.status == 403)) {
        self.is_head = false;
        rc = perform(&self, err);
    }
    *found = self.status == 200;
    if (start && *found) odp_buf_add(start, self.reply.data, self.reply.size);
    odp_buf_free(&self.reply);
    return rc == ODP_OK && start ? odp_buf_check(start, err) : rc;
}

static void close_bucket(feed_target *target)
{
    curl_easy_cleanup(((bucket *)target->state)->easy);
}

/* Without the blank or line end that a file of variables may have left on it. */
static const char *variable(feed_target *target, const char *name, const char *otherwise)
{
    const char *value = odp_environment_get(name, &target->arena);
    if (!value) return otherwise;
    int size = (int)strcspn(value, "\r\n");
    while (size && value[size - 1] == ' ') size--;
    return size ? feed_target_text(target, "%.*s", size, value) : otherwise;
}

static odp_status read_credentials(feed_target *target, bucket *s3, odp_error *err)
{
    const char *token = variable(target, "AWS_SESSION_TOKEN", NULL);
    if (token) s3->token_header = feed_target_text(target, "x-amz-security-token: %s", token);
    s3->key_id = variable(target, "AWS_ACCESS_KEY_ID", NULL);
    s3->secret = variable(target, "AWS_SECRET_ACCESS_KEY", NULL);
    s3->authorities = variable(target, "AWS_CA_BUNDLE", NULL);
    if (s3->key_id && s3->secret) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "for a profile, aws configure export-credentials --format env prints them",
                         "S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
}

/* Appends the bucket's address, with no slash at its end. */
static odp_status locate(feed_target *target, bucket *s3, const char *name, odp_buf *url, odp_error *err)
{
    const char *region = variable(target, "AWS_REGION", variable(target, "AWS_DEFAULT_REGION", "us-east-1"));
    if (region[strspn(region, PLAIN_CHARACTERS)])
        return odp_fail(err, ODP_USAGE, "AWS_REGION is not the name of a region, such as eu-central-1");
    s3->signing = feed_target_text(target, "aws:amz:%s:s3", region);
    const char *endpoint = variable(target, "AWS_ENDPOINT_URL_S3", variable(target, "AWS_ENDPOINT_URL", NULL));
    bool is_in_host = !endpoint && !strchr(name, '.'); /* AWS's certificate does not cover a name with dots */
    if (!endpoint)
        endpoint = feed_target_text(target, "https://%s%ss3.%s.amazonaws.com%s", is_in_host ? name : "",
                                    is_in_host ? "." : "", region, strncmp(region, "cn-", 3) == 0 ? ".cn" : "");
    ODP_TRY(odp_address_parse(endpoint, "AWS_ENDPOINT_URL", &target->arena, &s3->endpoint, err));
    bool allows_http = false;
    odp_boolean_parse(variable(target, "AWS_ALLOW_HTTP", "no"), &allows_http);
    if (!s3->endpoint.is_tls && !s3->endpoint.is_loopback && !allows_http)
        return odp_fail_hint(err, ODP_USAGE, "use https, or set AWS_ALLOW_HTTP=true",
                             "AWS_ENDPOINT_URL would send the rows unencrypted");
    int path_size = (int)strcspn(s3->endpoint.target, "?#");
    while (path_size && s3->endpoint.target[path_size - 1] == '/') path_size--;
    odp_buf_printf(url, "%s%.*s", s3->endpoint.origin, path_size, s3->endpoint.target);
    if (!is_in_host) odp_buf_printf(url, "/%s", name);
    return ODP_OK;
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
    int name_size = (int)strspn(place, PLAIN_CHARACTERS);
    if (!name_size || *place == '.' || (place[name_size] && place[name_size] != '/'))
        return odp_fail_hint(err, ODP_USAGE, "write s3://BUCKET/PREFIX, and put an endpoint in AWS_ENDPOINT_URL",
                             "the target does not name a bucket");
    bucket *s3 = target->state = odp_arena_alloc(&target->arena, sizeof *s3);
    if (!s3) return odp_fail_memory(err);
    *s3 = (bucket){0};
    target->kind = "s3";
    target->most_bytes = (int64_t)5 << 30;
    target->put = put;
    target->get = get;
    target->close = close_bucket;
    odp_buf url = {0};
    odp_status rc = read_credentials(target, s3, err);
    if (rc == ODP_OK) rc = locate(target, s3, feed_target_text(target, "%.*s", name_size, place), &url, err);
    if (rc == ODP_OK) rc = add_prefix(place + name_size, &url, err);
    target->identity = feed_target_text(target, "%s", odp_buf_text(&url));
    odp_buf_free(&url);
    return rc;
}
