#include "core/os/win32.h"

#include <sddl.h>
#include <wchar.h>

#include "core/sqlite.h"

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

odp_win_name odp_win_name_of(const char *text)
{
    odp_win_name name;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, name.text, ODP_WIN_PATH_UNITS))
        wcscpy(name.text, L"|");
    return name;
}

odp_win_name odp_win_path(const char *path)
{
    enum { LONGEST_PLAIN = MAX_PATH - 13, ROOM = ODP_WIN_PATH_UNITS - 8 };
    odp_win_name name = odp_win_name_of(path);
    wchar_t full[ROOM];
    DWORD units = GetFullPathNameW(name.text, ROOM, full, NULL);
    if (units <= LONGEST_PLAIN || units >= ROOM || wcsncmp(full, L"\\\\?\\", 4) == 0) return name;
    bool is_share = full[0] == L'\\';
    wcscpy(name.text, is_share ? L"\\\\?\\UNC" : L"\\\\?\\");
    wcscat(name.text, full + is_share);
    return name;
}

void odp_win_add_wide(odp_buf *wide, const char *text)
{
    int units = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *room = (wchar_t *)odp_buf_room(wide, units * sizeof *room);
    if (room) wide->size += MultiByteToWideChar(CP_UTF8, 0, text, -1, room, units) * sizeof *room;
}

void odp_win_add_text(odp_buf *text, const wchar_t *wide, int units)
{
    if (units < 0) units = (int)wcslen(wide);
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, units, NULL, 0, NULL, NULL);
    char *room = odp_buf_room(text, size);
    if (room) text->size += WideCharToMultiByte(CP_UTF8, 0, wide, units, room, size, NULL, NULL);
}

odp_win_reason odp_win_reason_of(DWORD failure)
{
    odp_win_reason reason = {{0}};
    wchar_t wide[sizeof reason.text / 3];
    DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    int units = (int)FormatMessageW(flags, NULL, failure, 0, wide, ODP_COUNT(wide), NULL);
    while (units && wcschr(L". \r\n", wide[units - 1])) units--;
    if (!WideCharToMultiByte(CP_UTF8, 0, wide, units, reason.text, sizeof reason.text - 1, NULL, NULL))
        sqlite3_snprintf(sizeof reason.text, reason.text, "Windows error %lu", failure);
    return reason;
}

static const char *next_step(DWORD failure)
{
    switch (failure) {
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return "free some space, or write to another disk";
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION: return "close the program that has it open, such as Excel";
    case ERROR_ACCESS_DENIED: return "close any program that has it open, and check that you may write there";
    case ERROR_INVALID_NAME: return "a name on Windows cannot hold < > : \" | ? or *";
    default: return "check that the folder exists and that you may write to it";
    }
}

odp_status odp_win_cannot(const char *action, const char *path, odp_error *err)
{
    DWORD failure = GetLastError();
    if (failure == ERROR_OPERATION_ABORTED) return odp_fail(err, ODP_INTERRUPTED, "interrupted");
    return odp_fail_hint(err, ODP_ERROR, next_step(failure), "cannot %s %s: %s", action, path,
                         odp_win_reason_of(failure).text);
}

bool odp_win_is_missing(void)
{
    return GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
}

static HANDLE or_null(HANDLE handle)
{
    return handle == INVALID_HANDLE_VALUE ? NULL : handle;
}

HANDLE odp_win_open(const char *path, DWORD access)
{
    return or_null(
        CreateFileW(odp_win_path(path).text, access, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL));
}

HANDLE odp_win_create(const char *path, PSECURITY_DESCRIPTOR permissions)
{
    SECURITY_ATTRIBUTES security = {sizeof security, permissions, FALSE};
    return or_null(CreateFileW(odp_win_path(path).text, GENERIC_READ | GENERIC_WRITE, SHARE_ALL, &security, CREATE_NEW,
                               FILE_ATTRIBUTE_NORMAL, NULL));
}

/* Free it with LocalFree. */
static char *this_user(void)
{
    union {
        TOKEN_USER token;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } user;
    HANDLE token = NULL;
    DWORD size;
    char *id = NULL;
    if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) &&
        GetTokenInformation(token, TokenUser, &user, sizeof user, &size))
        ConvertSidToStringSidA(user.token.User.Sid, &id);
    odp_win_close(&token);
    return id;
}

PSECURITY_DESCRIPTOR odp_win_private_permissions(void)
{
    char rules[256];
    char *user = this_user();
    if (!user) return NULL;
    /* Nothing is inherited; the user and the system, which makes backups, have full access. */
    sqlite3_snprintf(sizeof rules, rules, "D:P(A;;FA;;;%s)(A;;FA;;;SY)", user);
    LocalFree(user);
    PSECURITY_DESCRIPTOR permissions;
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorA(rules, SDDL_REVISION_1, &permissions, NULL)) return NULL;
    return permissions;
}

HANDLE odp_win_create_private(const char *path)
{
    PSECURITY_DESCRIPTOR permissions = odp_win_private_permissions();
    if (!permissions) return NULL;
    HANDLE file = odp_win_create(path, permissions);
    DWORD failure = GetLastError();
    LocalFree(permissions);
    SetLastError(failure);
    return file;
}

bool odp_win_write(HANDLE file, const void *bytes, size_t size)
{
    enum { MOST_AT_ONCE = 16 << 20 }; /* network drives refuse much more */
    DWORD written;
    for (size_t done = 0; done < size; done += written) {
        DWORD wanted = size - done < MOST_AT_ONCE ? (DWORD)(size - done) : MOST_AT_ONCE;
        if (!WriteFile(file, (const char *)bytes + done, wanted, &written, NULL)) return false;
    }
    return true;
}

/* Virus scanners and the search index hold a new file for a moment. */
bool odp_win_replace(const char *from, const char *to)
{
    enum { TRIES = 20, WAIT_MS = 50, FLAGS = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH };
    for (int tried = 1; !MoveFileExW(odp_win_path(from).text, odp_win_path(to).text, FLAGS); tried++) {
        bool is_held = GetLastError() == ERROR_SHARING_VIOLATION || GetLastError() == ERROR_ACCESS_DENIED;
        if (!is_held || tried == TRIES) return false;
        Sleep(WAIT_MS);
    }
    return true;
}

bool odp_win_add_final_path(odp_buf *out, const char *path)
{
    wchar_t final[ODP_WIN_PATH_UNITS];
    HANDLE file = odp_win_open(path, FILE_READ_ATTRIBUTES);
    if (!file) return false;
    DWORD units = GetFinalPathNameByHandleW(file, final, ODP_WIN_PATH_UNITS, 0);
    odp_win_close(&file);
    /* Some virtual drives cannot tell. */
    if (!units) units = GetFullPathNameW(odp_win_name_of(path).text, ODP_WIN_PATH_UNITS, final, NULL);
    if (units >= ODP_WIN_PATH_UNITS) SetLastError(ERROR_FILENAME_EXCED_RANGE);
    if (!units || units >= ODP_WIN_PATH_UNITS) return false;
    bool is_share = wcsncmp(final, L"\\\\?\\UNC\\", 8) == 0;
    if (is_share) odp_buf_byte(out, '\\');
    odp_win_add_text(out, final + (is_share ? 7 : wcsncmp(final, L"\\\\?\\", 4) == 0 ? 4 : 0), -1);
    return true;
}

void odp_win_close(HANDLE *handle)
{
    DWORD failure = GetLastError();
    if (*handle) CloseHandle(*handle);
    *handle = NULL;
    SetLastError(failure);
}
