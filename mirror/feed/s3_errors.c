#include "feed/s3_errors.h"

#include "core/sqlite.h"

typedef struct refusal {
    const char *codes; /* a GLOB pattern */
    odp_status status;
    const char *hint;
} refusal;

static const char try_later[] = "try again later; the next run goes on from here";
static const char renew_token[] = "get new temporary credentials, and check that AWS_SESSION_TOKEN belongs to them";
static const char ask_owner[] = "the account or the bucket is blocked; ask its owner";

static const refusal refusals[] = {
    {"RequestTimeTooSkewed", ODP_ERROR, "this machine's clock is too far from S3's; correct its time and time zone"},
    {"InvalidAccessKeyId", ODP_AUTH, "check AWS_ACCESS_KEY_ID; a temporary one needs AWS_SESSION_TOKEN too"},
    {"SignatureDoesNotMatch", ODP_AUTH, "check AWS_SECRET_ACCESS_KEY"},
    {"AccessDenied", ODP_AUTH, "ask the bucket's owner for permission to list, get and put there"},
    {"ExpiredToken", ODP_AUTH, renew_token},
    {"InvalidToken", ODP_AUTH, renew_token},
    {"TokenRefreshRequired", ODP_AUTH, renew_token},
    {"AccountProblem", ODP_ERROR, ask_owner},
    {"AllAccessDisabled", ODP_ERROR, ask_owner},
    {"InvalidPayer", ODP_ERROR, ask_owner},
    {"NotSignedUp", ODP_ERROR, ask_owner},
    {"InvalidObjectState", ODP_ERROR, "that file is archived; restore it, and keep lifecycle rules off .odp-feeds/"},
    {"*QuotaExceeded", ODP_ERROR, "free some space in the bucket, or have its quota raised"},
    {"KMS.*", ODP_ERROR, "ask the bucket's owner to check the KMS key that encrypts it"},
    {"NoSuchBucket", ODP_ERROR, "create the bucket, or check its name"},
    {"InvalidBucketName", ODP_ERROR, "check the bucket's name"},
    {"KeyTooLong*", ODP_ERROR, "shorten the prefix or --names"},
    {"RequestTimeout", ODP_LATER, try_later},
    {"OperationAborted", ODP_LATER, try_later},
    {"IncompleteBody", ODP_LATER, try_later},
    {"XAmzContentSHA256Mismatch", ODP_LATER, try_later},
};

static refusal find_refusal(long status, const char *code)
{
    for (int i = 0; i < ODP_COUNT(refusals); i++)
        if (sqlite3_strglob(refusals[i].codes, code) == 0) return refusals[i];
    if (status >= 500 || status == 429 || status == 408) return (refusal){code, ODP_LATER, try_later};
    if (status == 401 || status == 403)
        return (refusal){code, ODP_AUTH, "check the credentials, their permissions, and any proxy on the way"};
    return (refusal){code, ODP_ERROR, "check AWS_REGION and AWS_ENDPOINT_URL"};
}

odp_status feed_s3_fail(long status, const char *code, const char *name, odp_error *err)
{
    refusal found = find_refusal(status, code);
    return odp_fail_hint(err, found.status, found.hint, "S3 answered %ld%s%s for %s", status, *code ? " " : "", code,
                         name);
}
