#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include <arpa/inet.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "odata/config/saved.h"
#include "odata/read/page.h"
#include "odata/read/subscription.h"

/* A server on loopback that gives its replies in order. Each is a status, headers, an empty line and a body;
 * an empty one closes the connection instead. */
static struct {
    pthread_mutex_t lock;
    const char *const *replies;
    char requests[8][1024];
    int count;
} server = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool answer(int peer)
{
    char request[1024] = "";
    for (size_t size = 0; !strstr(request, "\r\n\r\n");) {
        ssize_t got = read(peer, request + size, sizeof request - 1 - size);
        if (got <= 0) return false;
        size += (size_t)got;
    }
    pthread_mutex_lock(&server.lock);
    const char *reply = *server.replies ? *server.replies++ : "";
    memcpy(server.requests[server.count++ % ODP_COUNT(server.requests)], request, sizeof request);
    pthread_mutex_unlock(&server.lock);
    const char *body = strstr(reply, "\n\n");
    if (!body) return false;
    char text[4096];
    int size = snprintf(text, sizeof text, "HTTP/1.1 %.*s\r\nContent-Length: %zu\r\n\r\n%s", (int)(body - reply), reply,
                        strlen(body + 2), body + 2);
    return send(peer, text, (size_t)size, MSG_NOSIGNAL) == size;
}

static void *converse(void *peer)
{
    while (answer((int)(intptr_t)peer)) continue;
    close((int)(intptr_t)peer);
    return NULL;
}

static void *serve(void *listener)
{
    pthread_t thread;
    for (intptr_t peer; (peer = accept((int)(intptr_t)listener, NULL, NULL)) >= 0;)
        if (pthread_create(&thread, NULL, converse, (void *)peer) == 0) pthread_detach(thread);
    return NULL;
}

static sqlite3_mem_methods allocator;
static int allocations_left = -1; /* before the one that fails */

static void *failing_malloc(int size)
{
    return allocations_left >= 0 && allocations_left-- == 0 ? NULL : allocator.xMalloc(size);
}

static void *failing_realloc(void *memory, int size)
{
    return allocations_left >= 0 && allocations_left-- == 0 ? NULL : allocator.xRealloc(memory, size);
}

static int set_up(void **state)
{
    (void)state;
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &allocator);
    sqlite3_mem_methods failing = allocator;
    failing.xMalloc = failing_malloc;
    failing.xRealloc = failing_realloc;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    intptr_t listener = socket(AF_INET, SOCK_STREAM, 0);
    pthread_t thread;
    if (bind(listener, (struct sockaddr *)&address, size) ||
        getsockname(listener, (struct sockaddr *)&address, &size) || listen(listener, 16) ||
        pthread_create(&thread, NULL, serve, (void *)listener))
        return -1;
    char url[64];
    snprintf(url, sizeof url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    setenv("XDG_CONFIG_HOME", "/dev/null", 1);
    setenv("ODP_UNIT_URL", url, 1);
    setenv("ODP_UNIT_RETRIES", "2", 1);
    setenv("ODP_UNIT_RETRY_DELAY", "0", 1);
    return sqlite3_config(SQLITE_CONFIG_MALLOC, &failing) || sqlite3_initialize();
}

static odp_client *client;
static odp_error err;
static odp_field field = {.name = "K", .path = "K"};
static const odp_schema schema = {.fields = &field, .count = 1};
static const odp_source source = {.name = "X/S",
                                  .root = "/X",
                                  .set = "S",
                                  .links_set = "L",
                                  .subscribed = {"Is", "GET"},
                                  .terminate = {"End", "POST"}};
static char ending[256];

static void start(const char *const *replies)
{
    odp_client_close(client);
    pthread_mutex_lock(&server.lock);
    server.replies = replies;
    server.count = 0;
    pthread_mutex_unlock(&server.lock);
    assert_int_equal(odp_client_open("unit", (odp_cancel){0}, &client, &err), ODP_OK);
}

#define START(...) start((const char *const[]){__VA_ARGS__, NULL})
#define PAGE(links) "\n\n{\"d\":{\"results\":[{\"K\":\"\\u0031\"}]" links "}}"
#define FAULT(code) "\n\n{\"error\":{\"code\":\"" code "\"}}"
#define LINK(token, ms) "{\"DeltaToken\":\"" token "\",\"CreatedAt\":\"/Date(" ms ")/\",\"IsInitialLoad\":false}"

static bool request_has(int index, const char *text)
{
    return strstr(server.requests[index], text);
}

/* Leaves "next|token|tracked" in `ending`. */
static odp_status read_page(odp_read_kind kind, const char *next)
{
    odp_read read = {.kind = kind,
                     .root = "/X",
                     .set = "S",
                     .schema = &schema,
                     .token = "D1",
                     .filter = "K eq 'a&b'",
                     .page_size = 7};
    odp_page *page;
    ODP_TRY(odp_page_open(client, &read, next, &page, &err));
    odp_batch *batch;
    odp_status rc;
    while ((rc = odp_page_next(page, &batch, &err)) == ODP_OK && batch) odp_batch_free(batch);
    const odp_page_end *end = odp_page_ending(page);
    snprintf(ending, sizeof ending, "%s|%s|%d", end->next ? end->next : "", end->token ? end->token : "", end->tracked);
    odp_page_close(page);
    return rc;
}

static void only_an_init_asks_for_tracking(void **state)
{
    (void)state;
    START("200 OK\r\nPreference-Applied: odata.maxpagesize=7\r\npreference-applied: odata.track-changes" PAGE(
              ",\"__next\":\"http://inner/X/S?$skiptoken=2\""),
          "200 OK" PAGE(",\"__delta\":\"S?sap-client=1?!deltatoken='D1'\""),
          "200 OK" PAGE(",\"__next\":{\"uri\":\"S?!deltatoken=D2\"}"), "200 OK" PAGE(""));
    assert_int_equal(read_page(ODP_READ_INIT, NULL), ODP_OK);
    assert_string_equal(ending, "S?$skiptoken=2||1");
    assert_int_equal(read_page(ODP_READ_INIT, "S?$skiptoken=2"), ODP_OK);
    assert_string_equal(ending, "|D1|0");
    assert_int_equal(read_page(ODP_READ_DELTA, NULL), ODP_OK);
    assert_string_equal(ending, "|D2|0");
    assert_int_equal(read_page(ODP_READ_SNAPSHOT, NULL), ODP_OK);
    assert_true(request_has(0, "Prefer: odata.track-changes,odata.maxpagesize=7\r"));
    assert_true(request_has(1, "GET /X/S?$skiptoken=2&$format=json "));
    assert_true(request_has(2, "GET /X/S?!deltatoken='D1'&$filter=K%20eq%20'a%26b'&$format=json "));
    assert_true(request_has(2, "Prefer: odata.maxpagesize=7\r") && request_has(3, "Prefer: odata.maxpagesize=7\r"));
    assert_int_equal(read_page(ODP_READ_INIT, "S?$skiptoken="), ODP_ERROR);
    assert_int_equal(server.count, 4);
}

static void a_page_is_never_resent_when_the_connection_dies(void **state)
{
    (void)state;
    for (odp_read_kind kind = ODP_READ_SNAPSHOT; kind <= ODP_READ_DELTA; kind++) {
        START("200 OK" PAGE(""), "", "200 OK" PAGE(""));
        assert_int_equal(read_page(ODP_READ_SNAPSHOT, NULL), ODP_OK);
        assert_int_equal(read_page(kind, NULL), ODP_LATER);
        assert_int_equal(err.cause, ODP_CAUSE_TRANSIENT);
        assert_int_equal(server.count, 2);
    }
}

static void each_reply_has_its_status_and_cause(void **state)
{
    (void)state;
    static const struct {
        const char *reply;
        odp_status status;
        odp_cause cause;
        int retries;
    } cases[] = {
        {"400 X" FAULT("RSODP_ODATA/013"), ODP_LATER, ODP_CAUSE_CANNOT_OPEN, 2},
        {"400 X" FAULT("RSODP_ODATA/012"), ODP_LATER, ODP_CAUSE_PAGE_GONE, 2},
        {"400 X" FAULT("OTHER/1"), ODP_ERROR, ODP_CAUSE_REJECTED, 0},
        {"401 X\n\n", ODP_AUTH, ODP_CAUSE_NONE, 0},
        {"200 X\n\n <!DOCTYPE html><title>Logon</title>", ODP_AUTH, ODP_CAUSE_NONE, 0},
        {"403 X\n\n<error><code>/IWFND/MED/170</code></error>", ODP_ERROR, ODP_CAUSE_NOT_FOUND, 0},
        {"403 X\n\n<html/>", ODP_ERROR, ODP_CAUSE_NONE, 0},
        {"404 X\n\n", ODP_ERROR, ODP_CAUSE_NOT_FOUND, 0},
        {"500 X\n\n<html/>", ODP_LATER, ODP_CAUSE_TRANSIENT, 2},
        {"500 X" FAULT("DUMP/1"), ODP_ERROR, ODP_CAUSE_DUMP, 1},
        {"200 X" FAULT("DUMP/1"), ODP_ERROR, ODP_CAUSE_DUMP, 1},
        {"503 X" FAULT("DOWN/1"), ODP_LATER, ODP_CAUSE_TRANSIENT, 2},
        {"429 X\r\nRetry-After: 86400\n\n", ODP_LATER, ODP_CAUSE_TRANSIENT, 0},
        {"202 X\n\n", ODP_LATER, ODP_CAUSE_TRANSIENT, 2},
        {"302 X\r\nLocation: /other\n\n", ODP_ERROR, ODP_CAUSE_NONE, 0},
    };
    for (int i = 0; i < ODP_COUNT(cases); i++) {
        START(cases[i].reply);
        assert_int_equal(read_page(ODP_READ_SNAPSHOT, NULL), cases[i].status);
        assert_int_equal(err.cause, cases[i].cause);
        int retries = 0;
        while (odp_client_back_off(client, retries + 1, &err) == ODP_OK) retries++;
        assert_int_equal(retries, cases[i].retries);
        assert_int_equal(server.count, 1);
    }
    START("404 X\n\n");
    assert_int_equal(read_page(ODP_READ_INIT, "S?$skiptoken=2"), ODP_ERROR);
    assert_int_equal(err.cause, ODP_CAUSE_PAGE_GONE);
}

static void delta_links_come_oldest_first_from_all_pages(void **state)
{
    (void)state;
    START("503 X\n\n",
          "200 OK\n\n{\"d\":{\"results\":[" LINK("C", "2000") "," LINK("B", "2000") "],\"__next\":\"L?$skiptoken=2\"}}",
          "200 OK\r\nDate: Sun, 09 Sep 2001 01:46:40 GMT\n\n{\"d\":[" LINK("Z", "1000") "]}");
    odp_delta_links links = {0};
    assert_int_equal(odp_subscription_links(client, &source, &links, &err), ODP_OK);
    assert_int_equal(links.count, 3);
    assert_int_equal(links.items[0].created_ms, 1000);
    assert_int_equal(odp_delta_links_find(&links, "B"), 1);
    assert_int_equal(odp_delta_links_find(&links, "C"), 2);
    assert_int_equal(odp_client_server_time_ms(client) / 1000000000, 1000);
    odp_delta_links_free(&links);
}

static void ending_a_subscription_is_checked(void **state)
{
    (void)state;
    START("200 OK\r\nX-CSRF-Token: t0ken\r\nSet-Cookie: session=1\n\n{}",
          "200 OK\n\n{\"d\":{\"End\":{\"ResultFlag\":true}}}", "200 OK\n\n{\"d\":{\"Is\":{\"SubscribedFlag\":true}}}");
    assert_int_equal(odp_subscription_end(client, &source, &err), ODP_ERROR);
    assert_non_null(strstr(err.message, "did not end"));
    assert_true(request_has(1, "POST /X/End ") && request_has(1, "X-CSRF-Token: t0ken") && request_has(1, "session=1"));
    odp_source ambiguous = source;
    ambiguous.terminate.name = NULL;
    assert_int_equal(odp_subscription_end(client, &ambiguous, &err), ODP_DECISION);
    assert_int_equal(server.count, 3);
}

static odp_status find_source_and_read(void)
{
    odp_source *found;
    odp_delta_links links = {0};
    ODP_TRY(odp_source_open(client, "X", (odp_inputs){0}, &found, &err));
    assert_string_equal(found->root, "/other/X;v=2");
    odp_source_free(found);
    ODP_TRY(odp_subscription_links(client, &source, &links, &err));
    odp_delta_links_free(&links);
    return read_page(ODP_READ_DELTA, NULL);
}

static void each_failed_allocation_ends_in_an_error(void **state)
{
    (void)state;
    for (int failing = 0;; failing++) {
        odp_client_close(client);
        client = NULL;
        assert_int_equal(sqlite3_memory_used(), 0);
        START("403 X" FAULT("/IWFND/MED/170"), "200 OK\n\n{\"d\":[{\"ServiceUrl\":\"http://inner/other/X;v=2/\"}]}",
              "200 OK\n\n<Edmx><DataServices><Schema Namespace='N'><EntityType Name='T'><Property Name='K' "
              "Type='Edm.Byte'/>"
              "</EntityType><EntityContainer><EntitySet Name='S' "
              "EntityType='N.T'/></EntityContainer></Schema></DataServices></Edmx>",
              "200 OK\n\n{\"d\":[" LINK("A", "0") "]}",
              "200 OK" PAGE(",\"__next\":\"S?!deltatoken='D1'&$skiptoken=2\""));
        odp_client_close(client);
        allocations_left = failing;
        odp_status rc = odp_client_open("unit", (odp_cancel){0}, &client, &err);
        if (rc == ODP_OK) rc = find_source_and_read();
        bool has_failed = allocations_left < 0;
        allocations_left = -1;
        if (rc != (has_failed ? ODP_NOMEM : ODP_OK)) fail_msg("allocation %d: status %d, %s", failing, rc, err.message);
        if (!has_failed) break;
    }
    assert_string_equal(ending, "S?!deltatoken='D1'&$skiptoken=2||0");
}

enum { CLONES = 6 };

typedef struct errand {
    odp_client *client;
    pthread_barrier_t *ready;
    odp_status outcome;
} errand;

static void *run_errand(void *context)
{
    errand *self = context;
    odp_delta_links links = {0};
    odp_error failure;
    pthread_barrier_wait(self->ready);
    self->outcome = odp_subscription_links(self->client, &source, &links, &failure);
    odp_delta_links_free(&links);
    odp_client_close(self->client);
    return NULL;
}

/* Each clone asks once, all at the same moment. */
static void expect_of_clones(odp_status outcome, int requests_so_far)
{
    pthread_barrier_t ready;
    pthread_t threads[CLONES];
    errand errands[CLONES];
    pthread_barrier_init(&ready, NULL, CLONES);
    for (int i = 0; i < CLONES; i++) {
        errands[i].ready = &ready;
        assert_int_equal(odp_client_clone(client, (odp_cancel){0}, &errands[i].client, &err), ODP_OK);
        assert_int_equal(pthread_create(&threads[i], NULL, run_errand, &errands[i]), 0);
    }
    for (int i = 0; i < CLONES; i++) pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&ready);
    for (int i = 0; i < CLONES; i++) assert_int_equal(errands[i].outcome, outcome);
    assert_int_equal(server.count, requests_so_far);
}

#define NO_LINKS "200 OK\n\n{\"d\":[]}"
#define SIX_ANSWERS NO_LINKS, NO_LINKS, NO_LINKS, NO_LINKS, NO_LINKS, NO_LINKS
#define TOKEN(text) ("200 OK\n\n{\"access_token\":\"" text "\",\"expires_in\":\"3600\"}")

static void clones_send_a_wrong_password_once(void **state)
{
    (void)state;
    for (int round = 0; round < 20; round++) {
        START("401 No\n\n");
        expect_of_clones(ODP_AUTH, 1);
        START(SIX_ANSWERS, "401 No\n\n");
        expect_of_clones(ODP_OK, CLONES);
        odp_client_doubt_logon(client);
        expect_of_clones(ODP_AUTH, CLONES + 1);
    }
}

static char folder[] = "/tmp/odp-unit-XXXXXX";

static int save_oauth_system(void **state)
{
    (void)state;
    const char *url = getenv("ODP_UNIT_URL");
    json_t *settings = json_pack("{ss ss ss ss}", "url", url, "oauth_url", url, "oauth_client_id", "id",
                                 "oauth_secret_command", "echo secret");
    bool is_saved = mkdtemp(folder) && setenv("XDG_CONFIG_HOME", folder, 1) == 0 &&
                    odp_saved_put("unit", settings, &(odp_cancel){0}, &err) == ODP_OK;
    json_decref(settings);
    return !is_saved;
}

static int remove_saved_system(void **state)
{
    (void)state;
    char path[128];
    snprintf(path, sizeof path, "%s/odp-mirror/systems.json", folder);
    for (int depth = 0; depth < 3; depth++) {
        if (remove(path) != 0) return -1;
        *strrchr(path, '/') = 0;
    }
    return 0;
}

static void a_token_is_shared_and_renewed_or_memory_runs_out(void **state)
{
    (void)state;
    START(TOKEN("A"), SIX_ANSWERS);
    expect_of_clones(ODP_OK, 1 + CLONES);
    assert_true(request_has(0, "Basic aWQ6c2VjcmV0\r") && request_has(CLONES, "Bearer A\r"));
    for (int failing = 0;; failing++) {
        START(TOKEN("A"), NO_LINKS, "401 No\n\n", TOKEN("B"), NO_LINKS);
        odp_client_close(client);
        odp_delta_links links = {0};
        allocations_left = failing;
        odp_status rc = odp_client_open("unit", (odp_cancel){0}, &client, &err);
        for (int i = 0; i < 2 && rc == ODP_OK; i++) rc = odp_subscription_links(client, &source, &links, &err);
        bool has_failed = allocations_left < 0;
        allocations_left = -1;
        odp_client_close(client);
        client = NULL;
        assert_int_equal(sqlite3_memory_used(), 0);
        if (rc != (has_failed ? ODP_NOMEM : ODP_OK)) fail_msg("allocation %d: status %d, %s", failing, rc, err.message);
        if (!has_failed) break;
    }
    assert_true(request_has(4, "Bearer B\r"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_an_init_asks_for_tracking),
        cmocka_unit_test(a_page_is_never_resent_when_the_connection_dies),
        cmocka_unit_test(each_reply_has_its_status_and_cause),
        cmocka_unit_test(delta_links_come_oldest_first_from_all_pages),
        cmocka_unit_test(ending_a_subscription_is_checked),
        cmocka_unit_test(each_failed_allocation_ends_in_an_error),
        cmocka_unit_test(clones_send_a_wrong_password_once),
        cmocka_unit_test_setup_teardown(a_token_is_shared_and_renewed_or_memory_runs_out, save_oauth_system,
                                        remove_saved_system),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
