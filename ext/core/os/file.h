/* file.h - what a mirror needs of the file system beside SQLite. Paths are UTF-8. */
#pragma once

#include "core/error.h"

/* -1 if there is no such file. */
int64_t odp_file_size(const char *path);
bool odp_file_is_folder(const char *path);
/* Whether the byte parts a folder from what is in it. */
bool odp_path_is_slash(char byte);
/* Creates an empty file that only its owner can read. One that exists is left alone. */
odp_status odp_file_create_private(const char *path, odp_error *err);
/* Leaves an existing file to its owner alone, as far as that can be done. */
void odp_file_make_private(const char *path);
void odp_file_remove(const char *path);
/* Whether both paths lead to one existing file. */
bool odp_file_is_same(const char *a, const char *b);
/* Whether the path's last name is a symbolic link or a junction, wherever it leads. */
bool odp_file_is_link(const char *path);
/* The size of the path's folder, with its last separator. */
int odp_file_folder_size(const char *path);
/* Whether this user may change the file, and create others beside it. */
bool odp_file_is_writable(const char *path);
/* Bytes free for this user on the volume of an existing path, or -1 if unknown. */
int64_t odp_file_free_bytes(const char *path);

/* A lock between processes, which ends with its holder however that ends. */
typedef struct odp_lock odp_lock;
/* *lock is NULL, with ODP_OK, if someone else holds it. */
odp_status odp_lock_try(const char *path, odp_lock **lock, odp_error *err);
/* Removes the lock's file. Accepts NULL. */
void odp_lock_release(odp_lock *lock);
