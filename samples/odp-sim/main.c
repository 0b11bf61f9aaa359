/* main.c - the command line of odp-sim. */
#include "company.h"
#include "server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, MAX_GENERATED_ROWS = 1000000000 };

static const char help[] =
    "odp-sim serves the tables of a SQLite file as SAP ODP sources over OData V2, on loopback only.\n"
    "Any SQL that is run on the file becomes a delta.\n"
    "\n"
    "odp-sim serve FILE [OPTION]...     prints its address, then serves until it is stopped\n"
    "  --port N              0, the default, takes a free port\n"
    "  --user U --password P may be repeated; with no user, no logon is needed\n"
    "  --client NNN          the SAP client (100)\n"
    "  --log PATH            appends a line of JSON for each request\n"
    "  --switch NAME=VALUE   chooses a behaviour; may be repeated\n"
    "\n"
    "odp-sim generate FILE [OPTION]...  writes a new file that holds a made-up company\n"
    "  --seed N              the same seed gives the same rows (1)\n"
    "  --ledger-lines N      lines of accounting documents (10000)\n"
    "  --orders N            sales orders, of one to five items each (1000)\n"
    "  --customers N         (200)\n"
    "  --materials N         (100)\n"
    "  --shuffled            stores documents and orders out of key order\n"
    "  --narrow              gives the ledger 13 columns, and leaves out the cube\n"
    "\n"
    "odp-sim switches                   lists each switch with its default and its values\n"
    "\n"
    "Example:\n"
    "  odp-sim generate company.db && odp-sim serve company.db --port 8000 --user DEMO --password demo\n";

static int usage_error(const char *problem, const char *subject)
{
    fprintf(stderr, "odp-sim: %s: %s\nhint: see odp-sim --help\n", subject, problem);
    return EXIT_USAGE;
}

static int failure(const char *subject, const char *problem)
{
    fprintf(stderr, "odp-sim: %s: %s\n", subject, problem);
    return EXIT_FAILURE;
}

static const char *read_switch(switches *settings, char *assignment)
{
    char *equals = strchr(assignment, '=');
    if (!equals) return "needs NAME=VALUE";
    *equals = '\0';
    return switches_set(settings, assignment, equals + 1) ? NULL : "unknown name or value; odp-sim switches lists them";
}

/* Returns NULL, or what is wrong with the option. */
static const char *read_serve_option(gateway *shared, const char **log_path, const char *name, char *value)
{
    long long port = 0;
    if (text_is(name, "--switch")) return read_switch(&shared->settings, value);
    if (text_is(name, "--port")) {
        if (!text_to_integer(value, &port) || port < 0 || port > UINT16_MAX) return "needs a number up to 65535";
        shared->port = (int)port;
    } else if (text_is(name, "--user")) {
        if (shared->account_count == MAX_ACCOUNTS) return "too many users";
        shared->accounts[shared->account_count++] = (account){.user = value, .password = ""};
    } else if (text_is(name, "--password")) {
        if (shared->account_count == 0) return "must follow --user";
        shared->accounts[shared->account_count - 1].password = value;
    } else if (text_is(name, "--client")) {
        shared->client = value;
    } else if (text_is(name, "--log")) {
        *log_path = value;
    } else {
        return "unknown option";
    }
    return NULL;
}

static int serve_file(gateway *shared)
{
    pool memory = {0};
    database db; /* stays open, so that the file's write-ahead log is not rebuilt for each request */
    int status = EXIT_SUCCESS;
    database_open(&db, &memory, shared->path, false);
    database_add_simulator_tables(&db);
    shared->pages_folder = pool_format(&memory, "%s-pages", shared->path);
    shared->faults = faults_new();
    const char *port = pool_format(&memory, "port %d", shared->port);
    if (db.error)
        status = failure(shared->path, db.error);
    else if (!server_run(shared))
        status = failure(port, "cannot listen there; is it in use?");
    faults_free(shared->faults);
    database_close(&db);
    pool_free(&memory);
    return status;
}

static int serve(const char *path, char **options)
{
    gateway shared = {.path = path, .client = "100"};
    const char *log_path = NULL;
    for (; *options; options += 2) {
        const char *problem =
            options[1] ? read_serve_option(&shared, &log_path, options[0], options[1]) : "needs a value";
        if (problem) return usage_error(problem, options[0]);
    }
    if (log_path) {
        shared.log = fopen(log_path, "a");
        if (!shared.log) return failure(log_path, strerror(errno));
    }
    pthread_mutex_init(&shared.lock, NULL);
    pthread_mutex_init(&shared.subscriptions_lock, NULL);
    int status = serve_file(&shared);
    if (shared.log) fclose(shared.log);
    return status;
}

static const char *read_generate_option(company *plan, const char *name, const char *value)
{
    const struct {
        const char *name;
        long long *target;
        long long least;
    } numbers[] = {{"--seed", &plan->seed, 0},
                   {"--ledger-lines", &plan->ledger_lines, 0},
                   {"--orders", &plan->orders, 0},
                   {"--customers", &plan->customers, 1},
                   {"--materials", &plan->materials, 1}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        long long *target = numbers[i].target;
        if (!text_is(name, numbers[i].name)) continue;
        if (!value || !text_to_integer(value, target)) return "needs a number";
        if (*target < numbers[i].least || (*target > MAX_GENERATED_ROWS && target != &plan->seed))
            return "is out of range";
        return plan->ledger_lines == 1 ? "one line cannot balance" : NULL;
    }
    return "unknown option";
}

static int generate(const char *path, char **options)
{
    company plan = {.seed = 1, .ledger_lines = 10000, .orders = 1000, .customers = 200, .materials = 100};
    for (; *options; options++) {
        if (text_is(*options, "--shuffled") || text_is(*options, "--narrow")) {
            *(text_is(*options, "--narrow") ? &plan.narrow : &plan.shuffled) = true;
            continue;
        }
        const char *problem = read_generate_option(&plan, options[0], options[1]);
        if (problem) return usage_error(problem, options[0]);
        options++;
    }
    if (access(path, F_OK) == 0) return failure(path, "exists already; remove it or choose another name");
    pool memory = {0};
    database db;
    database_open(&db, &memory, path, true);
    company_generate(&db, &plan);
    database_close(&db);
    int status = db.error ? failure(path, db.error) : EXIT_SUCCESS;
    if (db.error) unlink(path);
    pool_free(&memory);
    return status;
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        if (!text_is(arguments[i], "--help") && !text_is(arguments[i], "-h")) continue;
        fputs(help, stdout);
        return EXIT_SUCCESS;
    }
    if (count < 2) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    /* Counting its memory makes SQLite take a global lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    const char *command = arguments[1];
    if (text_is(command, "switches")) {
        switches_print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (!text_is(command, "serve") && !text_is(command, "generate")) return usage_error("unknown command", command);
    if (count < 3 || arguments[2][0] == '-') return usage_error("needs a FILE first", command);
    return text_is(command, "serve") ? serve(arguments[2], arguments + 3) : generate(arguments[2], arguments + 3);
}
