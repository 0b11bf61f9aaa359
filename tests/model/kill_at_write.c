/* kill_at_write.c - preloaded into a program, sends it SIGKILL in place of its KILL_AT_WRITE-th write to a database. */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
{
    static __typeof__(pwrite64) *next;
    static long count;
    const char *at = getenv("KILL_AT_WRITE");
    if (at && ++count == strtol(at, NULL, 10)) raise(SIGKILL);
    if (!next) next = dlsym(RTLD_NEXT, "pwrite64");
    return next(descriptor, bytes, size, offset);
}
