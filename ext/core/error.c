#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void odp_blank_controls(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0) at[0] = at[1] = ' ';
        if (*at < ' ' || *at == 0x7F) *at = ' ';
    }
}

ODP_PRINTF(3, 0) static void format_line(char *out, size_t size, const char *format, va_list arguments)
{
    if (vsnprintf(out, size, format, arguments) >= (int)size) {
        size_t end = size - sizeof "...";
        while (end > 0 && ((unsigned char)out[end] & 0xC0) == 0x80) end--;
        memcpy(out + end, "...", sizeof "...");
    }
    odp_blank_controls(out);
}

void odp_error_set(odp_error *err, odp_status status, const char *format, ...)
{
    odp_error fresh = {.status = status}; /* the arguments may point into *err */
    va_list arguments;
    va_start(arguments, format);
    format_line(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *err = fresh;
}

odp_status odp_context(odp_error *err, const char *format, ...)
{
    char context[512];
    va_list arguments;
    va_start(arguments, format);
    format_line(context, sizeof context, format, arguments);
    va_end(arguments);
    odp_error joined;
    odp_error_set(&joined, err->status, "%s: %s", context, err->message);
    memcpy(err->message, joined.message, sizeof err->message);
    return err->status;
}

odp_status odp_hint(odp_error *err, const char *format, ...)
{
    char hint[sizeof err->hint] = "";
    va_list arguments;
    va_start(arguments, format);
    format_line(hint, sizeof hint, format, arguments);
    va_end(arguments);
    memcpy(err->hint, hint, sizeof hint);
    err->remedy = ODP_REMEDY_NONE;
    return err->status;
}

odp_status odp_set_remedy(odp_error *err, odp_remedy remedy)
{
    err->hint[0] = '\0';
    err->remedy = remedy;
    return err->status;
}

odp_status odp_set_remedy_for(odp_error *err, odp_remedy remedy, const char *subject, const char *setting)
{
    snprintf(err->subject, sizeof err->subject, "%s", subject);
    odp_blank_controls(err->subject);
    err->setting = setting;
    return odp_set_remedy(err, remedy);
}

odp_status odp_cancel_check(const odp_cancel *cancel, odp_error *err)
{
    if (cancel->requested && cancel->requested(cancel->context)) return odp_fail(err, ODP_INTERRUPTED, "interrupted");
    return ODP_OK;
}
