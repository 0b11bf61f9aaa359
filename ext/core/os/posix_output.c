#include "core/os/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/memory.h"
#include "core/os/file.h"
#include "core/os/signals.h"
#include "core/sqlite.h"

struct odp_output {
    const char *path;
    const char *target; /* `path` or `resolved` */
    char *temporary;    /* NULL unless that file is ours to rename or remove */
    char *resolved;     /* from malloc */
    int descriptor;
};

static odp_status cannot_write(const odp_output *output, odp_error *err)
{
    if (errno == EINTR) return odp_fail(err, ODP_INTERRUPTED, "interrupted");
    const char *hint = errno == ENOSPC || errno == EDQUOT || errno == EFBIG
                           ? "free some space, or write to another disk"
                           : "name a file in a folder that exists and that you may write to";
    return odp_fail_hint(err, ODP_ERROR, hint, "cannot write %s: %s", output->path, strerror(errno));
}

static odp_status open_temporary(odp_output *output, mode_t mode, odp_error *err)
{
    sqlite3_uint64 random;
    sqlite3_randomness(sizeof random, &random);
    char *name = sqlite3_mprintf("%.*s.odp-%016llx.tmp", odp_file_folder_size(output->target), output->target, random);
    if (!name) return odp_fail_memory(err);
    output->descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (output->descriptor >= 0) {
        output->temporary = name;
        return ODP_OK;
    }
    odp_status rc = cannot_write(output, err);
    sqlite3_free(name);
    return rc;
}

static odp_status open_descriptor(odp_output *output, odp_error *err)
{
    struct stat existing;
    if (stat(output->path, &existing) != 0) return open_temporary(output, 0666, err);
    if (!S_ISREG(existing.st_mode)) {
        output->descriptor = open(output->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
        return output->descriptor < 0 ? cannot_write(output, err) : ODP_OK;
    }
    /* A rename would replace even a file that its owner has made read-only. */
    if (access(output->path, W_OK) == 0) output->resolved = realpath(output->path, NULL);
    if (!output->resolved) return cannot_write(output, err);
    output->target = output->resolved;
    ODP_TRY(open_temporary(output, 0600, err));
    fchmod(output->descriptor, existing.st_mode & 0777); /* some volumes have no permissions to set */
    return ODP_OK;
}

static odp_status open_scratch(odp_output *output, odp_error *err)
{
    char *target = sqlite3_mprintf("%s/", output->path);
    if (!target) return odp_fail_memory(err);
    output->target = target;
    odp_status rc = open_temporary(output, 0600, err);
    output->target = output->path;
    sqlite3_free(target);
    if (rc == ODP_ERROR) odp_hint(err, "set TMPDIR to a folder with free space that you may write to");
    return rc;
}

static odp_status open_with(odp_status (*start)(odp_output *, odp_error *), const char *path, odp_output **out,
                            odp_error *err)
{
    odp_output *output = *out = odp_alloc(sizeof *output);
    if (!output) return odp_fail_memory(err);
    output->path = output->target = path;
    output->descriptor = -1;
    odp_status rc = start(output, err);
    if (rc == ODP_OK) return ODP_OK;
    odp_output_close(output);
    *out = NULL;
    return rc;
}

odp_status odp_output_open(const char *path, odp_output **out, odp_error *err)
{
    return open_with(open_descriptor, path, out, err);
}

odp_status odp_output_open_scratch(odp_output **out, odp_error *err)
{
    const char *folder = getenv("TMPDIR");
    return open_with(open_scratch, folder && *folder ? folder : P_tmpdir, out, err);
}

bool odp_output_is_terminal(const odp_output *output)
{
    return isatty(output->descriptor);
}

const char *odp_output_temporary_path(const odp_output *output)
{
    return output->temporary;
}

odp_status odp_output_read(odp_output *output, void *bytes, size_t *size, odp_error *err)
{
    ssize_t count = read(output->descriptor, bytes, *size);
    if (count < 0) return odp_fail(err, ODP_ERROR, "cannot read %s: %s", output->temporary, strerror(errno));
    *size = (size_t)count;
    return ODP_OK;
}

static bool write_all(int descriptor, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        if (odp_signals_stop_requested()) {
            errno = EINTR;
            return false;
        }
        ssize_t written = write(descriptor, bytes + done, size - done);
        if (written < 0) return false;
        done += (size_t)written;
    }
    return true;
}

bool odp_output_write_standard(const void *bytes, size_t size)
{
    return write_all(STDOUT_FILENO, bytes, size);
}

odp_status odp_output_write(odp_output *output, const void *bytes, size_t size, odp_error *err)
{
    return write_all(output->descriptor, bytes, size) ? ODP_OK : cannot_write(output, err);
}

odp_status odp_output_finish(odp_output *output, odp_error *err)
{
    if (!output->temporary || output->descriptor < 0) return ODP_OK;
    if (fsync(output->descriptor) != 0) return cannot_write(output, err);
    close(output->descriptor);
    output->descriptor = -1;
    return ODP_OK;
}

odp_status odp_output_remove_earlier(odp_output *output, odp_error *err)
{
    return !output->temporary || unlink(output->target) == 0 || errno == ENOENT ? ODP_OK : cannot_write(output, err);
}

odp_status odp_output_commit(odp_output *output, odp_error *err)
{
    if (!output->temporary) return ODP_OK;
    ODP_TRY(odp_output_finish(output, err));
    if (rename(output->temporary, output->target) != 0) return cannot_write(output, err);
    sqlite3_free(output->temporary);
    output->temporary = NULL;
    return ODP_OK;
}

void odp_output_close(odp_output *output)
{
    if (!output) return;
    if (output->descriptor >= 0) close(output->descriptor);
    if (output->temporary) unlink(output->temporary);
    sqlite3_free(output->temporary);
    free(output->resolved);
    odp_free(output);
}

static odp_status cannot_list(const char *path, odp_error *err)
{
    return odp_fail(err, ODP_ERROR, "cannot list the folder of %s: %s", path, strerror(errno));
}

odp_status odp_output_list_siblings(const char *path, odp_output_visitor *visit, void *context, odp_error *err)
{
    char *name = sqlite3_mprintf("%.*s.", odp_file_folder_size(path), path);
    if (!name) return odp_fail_memory(err);
    DIR *folder = opendir(name);
    odp_status rc = folder ? ODP_OK : cannot_list(path, err);
    while (rc == ODP_OK) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry && errno) rc = cannot_list(path, err);
        if (!entry) break;
        sqlite3_free(name);
        name = sqlite3_mprintf("%.*s%s", odp_file_folder_size(path), path, entry->d_name);
        rc = name ? visit(context, name, err) : odp_fail_memory(err);
    }
    sqlite3_free(name);
    if (folder) closedir(folder);
    return rc;
}
