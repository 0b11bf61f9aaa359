#include "core/os/output.h"

#include "core/os/win32.h"

#include <aclapi.h>
#include <errno.h>

#include "core/memory.h"
#include "core/os/file.h"
#include "core/os/signals.h"
#include "core/sqlite.h"

struct odp_output {
    const char *path;
    odp_buf target;  /* where `path` leads */
    char *temporary; /* NULL unless that file is ours to rename or remove */
    HANDLE file;     /* opened at its first use, as a library that writes by name may share it with nobody */
    bool is_finished;
};

static odp_status cannot_write(const odp_output *output, odp_error *err)
{
    return odp_win_cannot("write", output->path, err);
}

static odp_status create_temporary(odp_output *output, bool is_private, PSECURITY_DESCRIPTOR permissions,
                                   odp_error *err)
{
    ODP_TRY(odp_buf_check(&output->target, err));
    const char *target = odp_buf_text(&output->target);
    sqlite3_uint64 random;
    sqlite3_randomness(sizeof random, &random);
    char *name = sqlite3_mprintf("%.*s.odp-%016llx.tmp", odp_file_folder_size(target), target, random);
    if (!name) return odp_fail_memory(err);
    HANDLE file = is_private ? odp_win_create_private(name) : odp_win_create(name, permissions);
    if (file) {
        CloseHandle(file);
        output->temporary = name;
        return ODP_OK;
    }
    odp_status rc = cannot_write(output, err);
    sqlite3_free(name);
    return rc;
}

/* Opening it for writing shows at once that it is read-only, or open in Excel. */
static odp_status start_file(odp_output *output, odp_error *err)
{
    output->file = odp_win_open(output->path, GENERIC_WRITE);
    if (!output->file) {
        if (!odp_win_is_missing()) return cannot_write(output, err);
        odp_buf_puts(&output->target, output->path);
        return create_temporary(output, false, NULL, err);
    }
    if (GetFileType(output->file) != FILE_TYPE_DISK) return ODP_OK;
    PSECURITY_DESCRIPTOR permissions = NULL; /* some volumes have none */
    GetSecurityInfo(output->file, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, NULL, NULL, &permissions);
    odp_win_close(&output->file);
    odp_status rc = odp_win_add_final_path(&output->target, output->path)
                        ? create_temporary(output, false, permissions, err)
                        : cannot_write(output, err);
    LocalFree(permissions);
    return rc;
}

static odp_status start_scratch(odp_output *output, odp_error *err)
{
    wchar_t folder[MAX_PATH + 1];
    odp_win_add_text(&output->target, folder, (int)GetTempPathW(ODP_COUNT(folder), folder));
    output->path = odp_buf_text(&output->target);
    odp_status rc = create_temporary(output, true, NULL, err);
    if (rc == ODP_ERROR) odp_hint(err, "set TMP to a folder with free space that you may write to");
    return rc;
}

static odp_status open_with(odp_status (*start)(odp_output *, odp_error *), const char *path, odp_output **out,
                            odp_error *err)
{
    if (!(*out = odp_alloc(sizeof **out))) return odp_fail_memory(err);
    (*out)->path = path;
    odp_status rc = start(*out, err);
    if (rc == ODP_OK) return ODP_OK;
    odp_output_close(*out);
    *out = NULL;
    return rc;
}

odp_status odp_output_open(const char *path, odp_output **out, odp_error *err)
{
    return open_with(start_file, path, out, err);
}

odp_status odp_output_open_scratch(odp_output **out, odp_error *err)
{
    return open_with(start_scratch, NULL, out, err);
}

bool odp_output_is_terminal(const odp_output *output)
{
    return output->file && GetFileType(output->file) == FILE_TYPE_CHAR && sqlite3_strlike("CON%", output->path, 0) == 0;
}

const char *odp_output_temporary_path(const odp_output *output)
{
    return output->temporary;
}

static bool is_open(odp_output *output)
{
    if (!output->file) output->file = odp_win_open(output->temporary, GENERIC_READ | GENERIC_WRITE);
    return output->file;
}

odp_status odp_output_read(odp_output *output, void *bytes, size_t *size, odp_error *err)
{
    DWORD count;
    if (!is_open(output) || !ReadFile(output->file, bytes, (DWORD)*size, &count, NULL))
        return odp_win_cannot("read", output->temporary, err);
    *size = count;
    return ODP_OK;
}

static bool write_unless_stopped(HANDLE file, const void *bytes, size_t size)
{
    SetLastError(ERROR_OPERATION_ABORTED);
    return !odp_signals_stop_requested() && odp_win_write(file, bytes, size);
}

bool odp_output_write_standard(const void *bytes, size_t size)
{
    if (write_unless_stopped(GetStdHandle(STD_OUTPUT_HANDLE), bytes, size)) return true;
    switch (GetLastError()) {
    case ERROR_OPERATION_ABORTED: errno = EINTR; break;
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED:
    case ERROR_BROKEN_PIPE: errno = EPIPE; break;
    case ERROR_DISK_FULL: errno = ENOSPC; break;
    default: errno = EIO;
    }
    return false;
}

odp_status odp_output_write(odp_output *output, const void *bytes, size_t size, odp_error *err)
{
    return is_open(output) && write_unless_stopped(output->file, bytes, size) ? ODP_OK : cannot_write(output, err);
}

odp_status odp_output_finish(odp_output *output, odp_error *err)
{
    if (!output->temporary || output->is_finished) return ODP_OK;
    if (!is_open(output) || !FlushFileBuffers(output->file)) return cannot_write(output, err);
    odp_win_close(&output->file);
    output->is_finished = true;
    return ODP_OK;
}

odp_status odp_output_remove_earlier(odp_output *output, odp_error *err)
{
    if (!output->temporary || DeleteFileW(odp_win_path(odp_buf_text(&output->target)).text)) return ODP_OK;
    return odp_win_is_missing() ? ODP_OK : cannot_write(output, err);
}

odp_status odp_output_commit(odp_output *output, odp_error *err)
{
    if (!output->temporary) return ODP_OK;
    ODP_TRY(odp_output_finish(output, err));
    if (!odp_win_replace(output->temporary, odp_buf_text(&output->target))) return cannot_write(output, err);
    sqlite3_free(output->temporary);
    output->temporary = NULL;
    return ODP_OK;
}

void odp_output_close(odp_output *output)
{
    if (!output) return;
    odp_win_close(&output->file);
    if (output->temporary) odp_file_remove(output->temporary);
    sqlite3_free(output->temporary);
    odp_buf_free(&output->target);
    odp_free(output);
}

static odp_status visit_entries(const char *path, odp_buf *name, odp_output_visitor *visit, void *context,
                                odp_error *err)
{
    size_t folder_size = odp_file_folder_size(path);
    odp_buf_printf(name, "%.*s*", (int)folder_size, path);
    ODP_TRY(odp_buf_check(name, err));
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(odp_win_path(odp_buf_text(name)).text, &entry);
    if (search == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_FILE_NOT_FOUND ? ODP_OK : odp_win_cannot("list the folder of", path, err);
    odp_status rc;
    do {
        name->size = folder_size;
        odp_win_add_text(name, entry.cFileName, -1);
        rc = name->failed ? odp_fail_memory(err) : visit(context, odp_buf_text(name), err);
    } while (rc == ODP_OK && FindNextFileW(search, &entry));
    if (rc == ODP_OK && GetLastError() != ERROR_NO_MORE_FILES) rc = odp_win_cannot("list the folder of", path, err);
    FindClose(search);
    return rc;
}

odp_status odp_output_list_siblings(const char *path, odp_output_visitor *visit, void *context, odp_error *err)
{
    odp_buf name = {0};
    odp_status rc = visit_entries(path, &name, visit, context, err);
    odp_buf_free(&name);
    return rc;
}
