/* linux_libcurl.c - stands in for libcurl in the extension and the tool, and loads the real one when it is started.
 *
 * libcurl pulls in some thirty libraries, which take longer to load than most queries take to run. A function of
 * libcurl that is not below fails the link. None may be called before curl_global_init has succeeded. */
#define CURL_DISABLE_TYPECHECK

#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>

#ifndef ODP_CURL_LIBRARY
#define ODP_CURL_LIBRARY "libcurl.so.4"
#endif

/* curl.h has macros of the same names, which count the arguments. */
#undef curl_easy_setopt
#undef curl_easy_getinfo
#undef curl_share_setopt

/* clang-format off */
#define WITH_RESULT(X) \
    X(CURL *, easy_init, (void), ()) \
    X(CURLcode, easy_perform, (CURL *curl), (curl)) \
    X(CURLcode, easy_pause, (CURL *handle, int bitmask), (handle, bitmask)) \
    X(CURLHcode, easy_header, (CURL *easy, const char *name, size_t index, unsigned origin, int request, \
                               struct curl_header **hout), (easy, name, index, origin, request, hout)) \
    X(const char *, easy_strerror, (CURLcode code), (code)) \
    X(time_t, getdate, (const char *p, const time_t *unused), (p, unused)) \
    X(CURLM *, multi_init, (void), ()) \
    X(CURLMcode, multi_add_handle, (CURLM *multi, CURL *curl), (multi, curl)) \
    X(CURLMcode, multi_remove_handle, (CURLM *multi, CURL *curl), (multi, curl)) \
    X(CURLMcode, multi_perform, (CURLM *multi, int *running_handles), (multi, running_handles)) \
    X(CURLMcode, multi_poll, (CURLM *multi, struct curl_waitfd *more, unsigned count, int ms, int *ready), \
      (multi, more, count, ms, ready)) \
    X(CURLMsg *, multi_info_read, (CURLM *multi, int *msgs_in_queue), (multi, msgs_in_queue)) \
    X(CURLMcode, multi_cleanup, (CURLM *multi), (multi)) \
    X(const char *, multi_strerror, (CURLMcode code), (code)) \
    X(CURLSH *, share_init, (void), ()) \
    X(CURLSHcode, share_cleanup, (CURLSH *share), (share)) \
    X(struct curl_slist *, slist_append, (struct curl_slist *list, const char *data), (list, data)) \
    X(CURLU *, url, (void), ()) \
    X(CURLUcode, url_get, (CURLU *handle, CURLUPart what, char **part, unsigned flags), \
      (handle, what, part, flags)) \
    X(CURLUcode, url_set, (CURLU *handle, CURLUPart what, const char *part, unsigned flags), \
      (handle, what, part, flags)) \
    X(curl_version_info_data *, version_info, (CURLversion age), (age))

/* These do nothing for NULL, which is all that they can get before the start. */
#define WITHOUT_RESULT(X) \
    X(void, easy_cleanup, (CURL *curl), (curl)) \
    X(void, easy_reset, (CURL *curl), (curl)) \
    X(void, free, (void *p), (p)) \
    X(void, slist_free_all, (struct curl_slist *list), (list)) \
    X(void, url_cleanup, (CURLU *handle), (handle))

#define WRITTEN_OUT(X) X(, global_init, , ) X(, easy_setopt, , ) X(, easy_getinfo, , ) X(, share_setopt, , )
/* clang-format on */

#define ALL(X) WITH_RESULT(X) WITHOUT_RESULT(X) WRITTEN_OUT(X)

#define DECLARE(type, name, ...) static __typeof__(curl_##name) *real_##name;
ALL(DECLARE)

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static bool is_loaded;

/* It is never unloaded: its resolver threads can outlive every request. */
static CURLcode load(void)
{
    errno = 0;
    void *library = dlopen(ODP_CURL_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!library) return errno == ENOMEM ? CURLE_OUT_OF_MEMORY : CURLE_FAILED_INIT;
    int missing = 0;
#define FIND(type, name, ...) missing += !(real_##name = dlsym(library, "curl_" #name));
    ALL(FIND)
    is_loaded = missing == 0;
    return is_loaded ? CURLE_OK : CURLE_FAILED_INIT;
}

CURLcode curl_global_init(long flags)
{
    pthread_mutex_lock(&loading);
    CURLcode code = is_loaded ? CURLE_OK : load();
    if (code == CURLE_OK) code = real_global_init(flags);
    pthread_mutex_unlock(&loading);
    return code;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these are types and whole lists */
/* Under another name in C, as versions of curl.h differ in what is const. */
#define PASS_ON(type, name, parameters, arguments)          \
    type stand_in_##name parameters __asm__("curl_" #name); \
    type stand_in_##name parameters                         \
    {                                                       \
        return real_##name arguments;                       \
    }
WITH_RESULT(PASS_ON)

#define PASS_ON_UNLESS_NULL(type, name, parameters, argument) \
    type curl_##name parameters                               \
    {                                                         \
        if (argument) real_##name argument;                   \
    }
WITHOUT_RESULT(PASS_ON_UNLESS_NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTBEGIN(bugprone-branch-clone): it overlooks the types in va_arg */

/* The number of an option tells the type of its value. */
CURLcode curl_easy_setopt(CURL *curl, CURLoption option, ...)
{
    va_list rest;
    va_start(rest, option);
    bool is_offset = option >= CURLOPTTYPE_OFF_T && option < CURLOPTTYPE_BLOB;
    CURLcode code = option < CURLOPTTYPE_OBJECTPOINT ? real_easy_setopt(curl, option, va_arg(rest, long))
                    : is_offset                      ? real_easy_setopt(curl, option, va_arg(rest, curl_off_t))
                                                     : real_easy_setopt(curl, option, va_arg(rest, void *));
    va_end(rest);
    return code;
}

CURLcode curl_easy_getinfo(CURL *curl, CURLINFO info, ...)
{
    va_list rest;
    va_start(rest, info);
    CURLcode code = real_easy_getinfo(curl, info, va_arg(rest, void *));
    va_end(rest);
    return code;
}

CURLSHcode curl_share_setopt(CURLSH *share, CURLSHoption option, ...)
{
    va_list rest;
    va_start(rest, option);
    CURLSHcode code = option == CURLSHOPT_SHARE || option == CURLSHOPT_UNSHARE
                          ? real_share_setopt(share, option, va_arg(rest, int))
                          : real_share_setopt(share, option, va_arg(rest, void *));
    va_end(rest);
    return code;
}
/* NOLINTEND(bugprone-branch-clone) */
