/* faults.c - preloaded into a program under test, makes one of its calls fail. tests/support/faults.py drives it.
 *
 * FAULT_CALL        which calls are counted: alloc, write (to a file) or sync
 * FAULT_AT          the one that is struck, from 1
 * FAULT_EFFECT      once: it fails; lasting: so do all later ones; interrupt: it succeeds, after a SIGINT
 * FAULT_COUNT_FILE  receives the number of counted calls at exit
 * FAULT_FREE_BYTES  the free space that every volume reports */
#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define PASS_ON(function, ...)                     \
    static __typeof__(function) *next;             \
    if (!next) next = dlsym(RTLD_NEXT, #function); \
    return next(__VA_ARGS__)

typedef enum call { NO_CALL, ALLOC, WRITE, SYNC } call;

static call counted;
static long count;
static long struck_at;
static bool lasts;
static bool interrupts;
static _Thread_local bool is_spared __attribute__((tls_model("initial-exec")));

/* For a host that runs many trials. Returns the count of the trial before. */
long faults_restart(long at);

long faults_restart(long at)
{
    long before = count;
    count = 0;
    struck_at = at;
    return before;
}

static bool is_set(const char *variable, const char *value)
{
    const char *text = getenv(variable);
    return text && strcmp(text, value) == 0;
}

__attribute__((constructor)) static void start(void)
{
    /* OpenSSL crashes if an allocation fails while it starts, which no caller can prevent. So it starts unharmed. */
    void *curl = dlopen("libcurl.so.4", RTLD_LAZY);
    int (*start_curl)(long) = curl ? dlsym(curl, "curl_global_init") : NULL;
    if (start_curl) start_curl(CURL_GLOBAL_DEFAULT);
    const char *at = getenv("FAULT_AT");
    faults_restart(at ? strtol(at, NULL, 10) : 0);
    lasts = is_set("FAULT_EFFECT", "lasting");
    interrupts = is_set("FAULT_EFFECT", "interrupt");
    if (is_set("FAULT_CALL", "alloc")) counted = ALLOC;
    if (is_set("FAULT_CALL", "write")) counted = WRITE;
    if (is_set("FAULT_CALL", "sync")) counted = SYNC;
}

__attribute__((destructor)) static void finish(void)
{
    long total = faults_restart(0);
    const char *path = getenv("FAULT_COUNT_FILE");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file) return;
    fprintf(file, "%ld", total);
    fclose(file);
}

static bool fails(call made, int error)
{
    if (made != counted || is_spared) return false;
    count++;
    if (!struck_at || (lasts ? count < struck_at : count != struck_at)) return false;
    if (interrupts) return raise(SIGINT) != 0;
    errno = error;
    return true;
}

static bool write_fails(int descriptor)
{
    struct stat file;
    return descriptor > STDERR_FILENO && fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
           fails(WRITE, lasts ? ENOSPC : EIO);
}

void *malloc(size_t size)
{
    if (fails(ALLOC, ENOMEM)) return NULL;
    PASS_ON(malloc, size);
}

void *calloc(size_t items, size_t size)
{
    if (fails(ALLOC, ENOMEM)) return NULL;
    PASS_ON(calloc, items, size);
}

void *realloc(void *memory, size_t size)
{
    if (size && fails(ALLOC, ENOMEM)) return NULL;
    PASS_ON(realloc, memory, size);
}

static int get_attributes(pthread_t thread, pthread_attr_t *attributes)
{
    PASS_ON(pthread_getattr_np, thread, attributes);
}

/* AddressSanitizer calls this as each thread starts, and aborts if it cannot allocate. */
int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
    is_spared = true;
    int rc = get_attributes(thread, attributes);
    is_spared = false;
    return rc;
}

ssize_t write(int descriptor, const void *bytes, size_t size)
{
    if (write_fails(descriptor)) return -1;
    PASS_ON(write, descriptor, bytes, size);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
{
    if (write_fails(descriptor)) return -1;
    PASS_ON(pwrite64, descriptor, bytes, size, offset);
}

int fsync(int descriptor)
{
    (void)descriptor; /* no test cuts the power, so waiting for the disk would only cost time */
    return fails(SYNC, EIO) ? -1 : 0;
}

int fdatasync(int descriptor)
{
    return fsync(descriptor);
}

int statvfs64(const char *path, struct statvfs64 *volume)
{
    const char *free_bytes = getenv("FAULT_FREE_BYTES");
    if (free_bytes) {
        *volume = (struct statvfs64){.f_bsize = 1, .f_frsize = 1, .f_bavail = strtoul(free_bytes, NULL, 10)};
        return 0;
    }
    PASS_ON(statvfs64, path, volume);
}
