/* terms.h - the conditions of a scan. SQLite checks each row again, so a term may let too much through, never too
 * little. */
#pragma once

#include "core/schema.h"
#include "store/scan/cells.h"
#include "store/scan/compare.h"
#include "store/scan/equality_hash.h"
#include "store/scan/estimates.h"
#include "store/scan/findings.h"

enum { ODP_MOST_TERMS = 32, ODP_MOST_GROUP_COLUMNS = 16, ODP_MOST_USED_COLUMNS = 8 };

/* A plan's text lasts as long as its statement, and starts with notes of what has been learnt about that: its findings,
 * and the reads of min_loops.h. Each is ODP_UNREAD, or ODP_NOTED plus a number below 64. */
enum { ODP_NOTE_FINDINGS, ODP_NOTE_MIN_READS, ODP_PLAN_NOTES };
enum { ODP_UNREAD = '?', ODP_NOTED = '@' };

/* These letters stand for the terms in a plan's text. */
typedef enum odp_test {
    ODP_TEST_NONE = 0, /* cannot be judged here */
    ODP_TEST_EQ = '=',
    ODP_TEST_IS = 'i',
    ODP_TEST_IN = 'n',
    ODP_TEST_NULL = 'z',
    ODP_TEST_LT = '<',
    ODP_TEST_LE = '[',
    ODP_TEST_GT = '>',
    ODP_TEST_GE = ']',
} odp_test;

typedef struct odp_term {
    int column;
    odp_test planned;
    bool is_literal;
    bool is_collated; /* NOCASE or RTRIM; for a list, known once it is bound */

    /* From the arguments of the latest scan. */
    odp_test test;     /* ODP_TEST_IN stands for all equalities */
    odp_value *values; /* sorted, each once */
    int count;
    bool as_number;
    bool is_loose;  /* other values than these may be equal */
    uint8_t *sieve; /* for such a term or a long list: a bit for the equality hash of each value */
    uint64_t sieve_bytes;
} odp_term;

/* Starts zeroed. */
typedef struct odp_terms {
    odp_term items[ODP_MOST_TERMS];
    int count;
    struct {
        int column;
        bool descends;
    } groups[ODP_MOST_GROUP_COLUMNS]; /* the order that the rows are wanted in */
    int group_count;
    /* Unless -1, that order is the key's own, provided that so many of its first fields turn out to have one value. */
    int pinned_count;
    bool descends;
    int used[ODP_MOST_USED_COLUMNS]; /* the columns that SQLite has said it reads, if they are few */
    int used_count;
    int rarity; /* one in so many rows is expected to pass the literal terms */
    bool matches_nothing;
    sqlite3 *host; /* the connection that runs the statement */
    char *notes;   /* the plan's text */
    odp_findings_reader *read_findings;
    odp_arena arena;
} odp_terms;

/* An equality with another table's column, or with a parameter: what a join index hashes. */
static inline bool odp_term_is_indexed(const odp_term *term)
{
    return !term->is_literal && (term->planned == ODP_TEST_EQ || term->planned == ODP_TEST_IS);
}

/* xBestIndex: chooses terms, and writes them into idxStr. */
int odp_terms_plan(sqlite3_index_info *info);
/* Prices that plan for a compressed table, and promises the order of an ORDER BY or a GROUP BY where that pays. */
int odp_terms_plan_blocks(odp_estimates *estimates, sqlite3_index_info *info);
void odp_terms_parse(odp_terms *terms, const char *plan, sqlite3 *host);
/* xFilter: copies the arguments. Fails where SQLite might go on to give a wrong result. */
odp_status odp_terms_bind(odp_terms *terms, const odp_schema *schema, sqlite3_value **arguments,
                          odp_equality_hasher *hasher, odp_error *err);

/* How many of the key's first fields the plan has an equality for, not counting lists. */
int odp_terms_pinned_keys(const odp_terms *terms, const odp_schema *schema);

/* Whether a value between these two, or NULL, could pass. */
bool odp_term_overlaps(const odp_term *term, const odp_value *lowest, const odp_value *highest);
/* Sets a flag for each of these rows, or if `rows` is NULL for each code, and counts those that pass. */
odp_status odp_term_judge(const odp_term *term, odp_equality_hasher *hasher, const odp_cells *cells,
                          const uint16_t *rows, int count, uint8_t *passes, int *passed, odp_error *err);
