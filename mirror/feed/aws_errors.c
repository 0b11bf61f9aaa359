#include "feed/aws_errors.h"

#include "core/sqlite.h"

typedef struct refusal {
    const char *codes; /* a GLOB pattern */
    odp_status status;
    const char *hint;
} refusal;

static const char try_later[] = "try again later; the next run goes on from here";
static const char renew_token[] = "get new temporary credentials, and check that AWS_SESSION_TOKEN belongs to them";
static const char check_key_id[] = "check AWS_ACCESS_KEY_ID; a temporary one needs AWS_SESSION_TOKEN too";
static const char ask_owner[] = "the account or the bucket is blocked; ask its owner";

static const refusal by_s3[] = {
    {"RequestTimeTooSkewed", ODP_ERROR, "this machine's clock is too far from S3's; correct its time and time zone"},
    {"InvalidAccessKeyId", ODP_AUTH, check_key_id},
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
    {0},
};

static const refusal by_kinesis[] = {
    {"RequestExpired", ODP_ERROR, "this machine's clock is too far from AWS's; correct its time and time zone"},
    {"UnrecognizedClient*", ODP_AUTH, check_key_id},
    {"InvalidClientTokenId", ODP_AUTH, check_key_id},
    {"InvalidSignature*", ODP_AUTH, "check AWS_SECRET_ACCESS_KEY"},
    {"ExpiredToken*", ODP_AUTH, renew_token},
    {"AccessDenied*", ODP_AUTH, "ask the stream's owner for the permission kinesis:PutRecords"},
    {"ResourceNotFound*", ODP_ERROR, "create the stream and wait until it is active, or check its name and AWS_REGION"},
    {"ProvisionedThroughputExceeded*", ODP_LATER,
     "try again later, or give the stream more shards; the next run goes on from this batch"},
    {"*Throttling*", ODP_LATER, try_later},
    {"LimitExceeded*", ODP_LATER, try_later},
    {"InternalFailure*", ODP_LATER, try_later},
    {"KMS*", ODP_ERROR, "ask the stream's owner to check the KMS key that encrypts it, and your right to use it"},
    {0},
};

static refusal find_refusal(const refusal *refusals, long status, const char *code)
{
    for (int i = 0; refusals[i].codes; i++)
        if (sqlite3_strglob(refusals[i].codes, code) == 0) return refusals[i];
    if (status >= 500 || status == 429 || status == 408) return (refusal){code, ODP_LATER, try_later};
    if (status == 401 || status == 403)
        return (refusal){code, ODP_AUTH, "check the credentials, their permissions, and any proxy on the way"};
    return (refusal){code, ODP_ERROR, "check AWS_REGION and AWS_ENDPOINT_URL"};
}

static odp_status fail(const char *service, refusal found, long status, const char *code, const char *name,
                       odp_error *err)
{
    return odp_fail_hint(err, found.status, found.hint, "%s answered %ld%s%s for %s", service, status, *code ? " " : "",
                         code, name);
}

odp_status feed_s3_fail(long status, const char *code, const char *name, odp_error *err)
{
    return fail("S3", find_refusal(by_s3, status, code), status, code, name, err);
}

odp_status feed_kinesis_fail(long status, const char *code, const char *name, odp_error *err)
{
    return fail("Kinesis", find_refusal(by_kinesis, status, code), status, code, name, err);
}
