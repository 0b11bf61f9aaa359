#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/memory.h"

struct odp_lock {
    int descriptor;
    char path[];
};

int64_t odp_file_size(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

bool odp_file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool odp_path_is_slash(char byte)
{
    return byte == '/';
}

static odp_status cannot_create(const char *path, odp_error *err)
{
    return odp_fail_hint(err, ODP_ERROR, "check that the folder exists and that you may write to it",
                         "cannot create %s: %s", path, strerror(errno));
}

odp_status odp_file_create_private(const char *path, odp_error *err)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) return errno == EEXIST ? ODP_OK : cannot_create(path, err);
    close(descriptor);
    return ODP_OK;
}

/* By its path, since closing a descriptor would drop the locks that SQLite holds on the file. */
void odp_file_make_private(const char *path)
{
    chmod(path, 0600);
}

void odp_file_remove(const char *path)
{
    unlink(path);
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool odp_file_is_same(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && same_inode(&first, &second);
}

bool odp_file_is_link(const char *path)
{
    struct stat file;
    return lstat(path, &file) == 0 && S_ISLNK(file.st_mode);
}

int odp_file_folder_size(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

bool odp_file_is_writable(const char *path)
{
    char folder[PATH_MAX];
    if (access(path, W_OK) != 0 || !realpath(path, folder)) return false;
    strrchr(folder, '/')[1] = 0;
    return access(folder, W_OK) == 0;
}

int64_t odp_file_free_bytes(const char *path)
{
    struct statvfs volume;
    return statvfs(path, &volume) == 0 ? (int64_t)volume.f_bavail * (int64_t)volume.f_frsize : -1;
}

/* Leaves *descriptor at -1 if the lock is taken. */
static odp_status lock_file(const char *path, int *descriptor, odp_error *err)
{
    for (;;) {
        *descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
        if (*descriptor < 0) return cannot_create(path, err);
        int failure = flock(*descriptor, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
        /* The last holder may have removed the file between our open and our lock. */
        struct stat held;
        struct stat named;
        if (!failure && fstat(*descriptor, &held) == 0 && stat(path, &named) == 0 && same_inode(&held, &named))
            return ODP_OK;
        close(*descriptor);
        *descriptor = -1;
        if (failure == EWOULDBLOCK) return ODP_OK;
        if (failure) return odp_fail(err, ODP_ERROR, "cannot lock %s: %s", path, strerror(failure));
    }
}

odp_status odp_lock_try(const char *path, odp_lock **lock, odp_error *err)
{
    size_t size = strlen(path) + 1;
    *lock = odp_alloc(sizeof **lock + size);
    if (!*lock) return odp_fail_memory(err);
    memcpy((*lock)->path, path, size);
    odp_status rc = lock_file(path, &(*lock)->descriptor, err);
    if ((*lock)->descriptor < 0) {
        odp_free(*lock);
        *lock = NULL;
    }
    return rc;
}

void odp_lock_release(odp_lock *lock)
{
    if (!lock) return;
    unlink(lock->path);
    close(lock->descriptor);
    odp_free(lock);
}
