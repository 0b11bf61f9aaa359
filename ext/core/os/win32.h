/* win32.h - what the windows_*.c files share: UTF-16, the system's messages, and files by handle. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "core/buf.h"

enum { ODP_WIN_PATH_UNITS = 4096 };

typedef struct odp_win_name {
    wchar_t text[ODP_WIN_PATH_UNITS];
} odp_win_name;

typedef struct odp_win_reason {
    char text[512];
} odp_win_reason;

/* Text that is too long, or no UTF-8, becomes a name that nothing can have. */
odp_win_name odp_win_name_of(const char *text);
/* The same, in the form that lifts the limit of 260 characters where that is needed. */
odp_win_name odp_win_path(const char *path);
/* Appends UTF-16 with its NUL. */
void odp_win_add_wide(odp_buf *wide, const char *text);
/* Appends UTF-8. `units` is -1 for text that ends with a NUL. */
void odp_win_add_text(odp_buf *text, const wchar_t *wide, int units);

/* How Windows words an error code. */
odp_win_reason odp_win_reason_of(DWORD failure);
/* "cannot ACTION PATH", with the reason and the next step for GetLastError(). */
odp_status odp_win_cannot(const char *action, const char *path, odp_error *err);
/* Whether GetLastError() says that there is no such file. */
bool odp_win_is_missing(void);

/* These leave their failure in GetLastError(). Others may read, write, rename and remove an open file, as on POSIX. */
HANDLE odp_win_open(const char *path, DWORD access); /* an existing file, folder or device; NULL on failure */
HANDLE odp_win_create(const char *path, PSECURITY_DESCRIPTOR permissions); /* a new file; NULL on failure */
HANDLE odp_win_create_private(const char *path);
PSECURITY_DESCRIPTOR odp_win_private_permissions(void); /* for LocalFree; NULL on failure */
bool odp_win_write(HANDLE file, const void *bytes, size_t size);
bool odp_win_replace(const char *from, const char *to);
/* Appends the absolute path of an existing file, with links followed. */
bool odp_win_add_final_path(odp_buf *out, const char *path);
/* Accepts NULL, and leaves it. Keeps GetLastError(). */
void odp_win_close(HANDLE *handle);
