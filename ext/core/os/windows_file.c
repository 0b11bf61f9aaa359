#include "core/os/file.h"

#include "core/memory.h"
#include "core/os/win32.h"

struct odp_lock {
    HANDLE file;
};

static bool describe(const char *path, BY_HANDLE_FILE_INFORMATION *facts)
{
    HANDLE file = odp_win_open(path, FILE_READ_ATTRIBUTES);
    bool is_known = file && GetFileInformationByHandle(file, facts);
    odp_win_close(&file);
    return is_known;
}

/* By handle, since a folder's entry lags behind a file that is open. */
int64_t odp_file_size(const char *path)
{
    BY_HANDLE_FILE_INFORMATION facts;
    return describe(path, &facts) ? (int64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow : -1;
}

bool odp_file_is_folder(const char *path)
{
    BY_HANDLE_FILE_INFORMATION facts;
    return describe(path, &facts) && facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
}

bool odp_path_is_slash(char byte)
{
    return byte == '/' || byte == '\\';
}

odp_status odp_file_create_private(const char *path, odp_error *err)
{
    if (odp_file_size(path) >= 0) return ODP_OK;
    HANDLE file = odp_win_create_private(path);
    if (!file) return GetLastError() == ERROR_FILE_EXISTS ? ODP_OK : odp_win_cannot("create", path, err);
    CloseHandle(file);
    return ODP_OK;
}

void odp_file_make_private(const char *path)
{
    PSECURITY_DESCRIPTOR permissions = odp_win_private_permissions();
    if (permissions)
        SetFileSecurityW(odp_win_path(path).text, DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION,
                         permissions);
    LocalFree(permissions);
}

void odp_file_remove(const char *path)
{
    DeleteFileW(odp_win_path(path).text);
}

bool odp_file_is_same(const char *a, const char *b)
{
    BY_HANDLE_FILE_INFORMATION first;
    BY_HANDLE_FILE_INFORMATION second;
    return describe(a, &first) && describe(b, &second) && first.dwVolumeSerialNumber == second.dwVolumeSerialNumber &&
           first.nFileIndexHigh == second.nFileIndexHigh && first.nFileIndexLow == second.nFileIndexLow;
}

/* A file that OneDrive keeps in the cloud is a reparse point too, but stands for no other name. */
bool odp_file_is_link(const char *path)
{
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(odp_win_path(path).text, &entry);
    if (search == INVALID_HANDLE_VALUE) return false;
    FindClose(search);
    return entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT && IsReparseTagNameSurrogate(entry.dwReserved0);
}

int odp_file_folder_size(const char *path)
{
    int size = (int)strlen(path);
    while (size && !strchr("/\\", path[size - 1]) && !(size == 2 && path[1] == ':')) size--;
    return size;
}

static bool allows(const char *path, DWORD access)
{
    HANDLE file = odp_win_open(path, access);
    return file && CloseHandle(file);
}

static bool add_folder_of(odp_buf *folder, const char *path)
{
    if (!odp_win_add_final_path(folder, path) || folder->failed) return false;
    folder->size = odp_file_folder_size(odp_buf_text(folder));
    return true;
}

bool odp_file_is_writable(const char *path)
{
    odp_buf folder = {0};
    bool is_writable =
        allows(path, GENERIC_WRITE) && add_folder_of(&folder, path) && allows(odp_buf_text(&folder), FILE_ADD_FILE);
    odp_buf_free(&folder);
    return is_writable;
}

int64_t odp_file_free_bytes(const char *path)
{
    odp_buf folder = {0};
    ULARGE_INTEGER bytes;
    bool is_known = add_folder_of(&folder, path) &&
                    GetDiskFreeSpaceExW(odp_win_path(odp_buf_text(&folder)).text, &bytes, NULL, NULL);
    odp_buf_free(&folder);
    return is_known ? (int64_t)bytes.QuadPart : -1;
}

/* Being the file's one writer is the lock. Access is denied for a moment while the last holder's file goes away. */
static HANDLE open_alone(const char *path)
{
    enum { TRIES = 10, WAIT_MS = 20 };
    for (int tried = 1;; tried++) {
        HANDLE file = CreateFileW(odp_win_path(path).text, GENERIC_WRITE, FILE_SHARE_READ, NULL, OPEN_ALWAYS,
                                  FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
        if (file != INVALID_HANDLE_VALUE) return file;
        if (GetLastError() != ERROR_ACCESS_DENIED || tried == TRIES) return NULL;
        Sleep(WAIT_MS);
    }
}

odp_status odp_lock_try(const char *path, odp_lock **lock, odp_error *err)
{
    *lock = NULL;
    HANDLE file = open_alone(path);
    if (!file) return GetLastError() == ERROR_SHARING_VIOLATION ? ODP_OK : odp_win_cannot("create", path, err);
    if (!(*lock = odp_alloc(sizeof **lock))) {
        CloseHandle(file);
        return odp_fail_memory(err);
    }
    (*lock)->file = file;
    return ODP_OK;
}

void odp_lock_release(odp_lock *lock)
{
    if (lock) CloseHandle(lock->file);
    odp_free(lock);
}
