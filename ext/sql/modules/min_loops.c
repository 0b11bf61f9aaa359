/* A program that is not understood costs only speed. */
#include "sql/modules/min_loops.h"

#include "core/sql_token.h"
#include "sql/modules/statement_text.h"
#include "store/scan/terms.h"

enum { ADDRESS, OPCODE, P1, P2, P3, P4 };
enum { MOST_TESTS = 200 };

/* These leave nothing behind but registers, and jump only forwards, to P2. */
#define JUMPS "Eq Ne Lt Le Gt Ge ElseEq IsNull NotNull If IfNot Once"
#define COMPUTATIONS                                                                                                \
    "VColumn Column Rowid IdxRowid Copy SCopy Integer Int64 Real String8 Blob Null Variable Affinity RealAffinity " \
    "Cast Add Subtract Multiply Divide Remainder Concat Function PureFunc"

typedef struct loop {
    sqlite3_stmt *program; /* at the instruction in hand */
    int code;
    int cursor, column;
} loop;

static int operand(const loop *self, int place)
{
    return sqlite3_column_int(self->program, place);
}

static const char *text(const loop *self, int place)
{
    const char *found = self->code == SQLITE_ROW ? (const char *)sqlite3_column_text(self->program, place) : NULL;
    return found ? found : "";
}

static bool is_at(const loop *self, const char *opcodes)
{
    return odp_is_one_of(text(self, OPCODE), opcodes);
}

static bool step_to(loop *self, const char *opcodes)
{
    if (self->code == SQLITE_ROW) self->code = sqlite3_step(self->program);
    return is_at(self, opcodes);
}

/* From a VFilter on, expects tests and then VColumn, CollSeq, AggStep and VNext. Only SQLite's own min() has the
 * CollSeq. A jump to that, as in min(coalesce(x, column)), would bring another value. */
static int count_reads(loop *self)
{
    int reads = 0;
    int targets[MOST_TESTS];
    int target_count = 0;
    int held = 0; /* the register that the last instruction has read the column into */
    while (step_to(self, JUMPS " " COMPUTATIONS)) {
        if (target_count == MOST_TESTS) return 0;
        if (is_at(self, JUMPS)) targets[target_count++] = operand(self, P2);
        bool is_read = is_at(self, "VColumn") && operand(self, P1) == self->cursor && operand(self, P2) == self->column;
        reads += is_read;
        held = is_read ? operand(self, P3) : 0;
    }
    if (!held || !is_at(self, "CollSeq") || strcmp(text(self, P4), "BINARY-8") != 0) return 0;
    for (int i = 0, address = operand(self, ADDRESS); i < target_count; i++)
        if (targets[i] == address || targets[i] == address + 1) return 0;
    if (!step_to(self, "AggStep") || operand(self, P2) != held || strcmp(text(self, P4), "min(1)") != 0) return 0;
    return step_to(self, "VNext") && operand(self, P1) == self->cursor ? reads : 0;
}

static bool is_plan(const char *found, const char *plan)
{
    return strlen(found) == strlen(plan) && strcmp(found + ODP_PLAN_NOTES, plan + ODP_PLAN_NOTES) == 0;
}

/* *reads starts as -1, for no loop so far. */
static odp_status read_program(sqlite3 *db, const char *sql, const char *plan, int column, int *reads, odp_error *err)
{
    loop self = {.code = SQLITE_ROW, .column = column};
    /* Neither has a loop, and some PRAGMAs act when they are prepared. */
    if (odp_token_is(odp_token_read(sql), "PRAGMA EXPLAIN")) return ODP_OK;
    ODP_TRY(odp_db_prepare(db, &self.program, err, "EXPLAIN %s", sql));
    while (*reads && self.code == SQLITE_ROW) {
        if (!step_to(&self, "VFilter") || !is_plan(text(&self, P4), plan)) continue;
        self.cursor = operand(&self, P1);
        int own = count_reads(&self);
        *reads = *reads < 0 || *reads == own ? own : 0;
    }
    /* A text that could not be read for lack of memory may have hidden a loop. */
    int code = sqlite3_finalize(self.program);
    return code == SQLITE_OK ? ODP_OK : odp_db_fail(db, code, err);
}

odp_status odp_min_loops_find(sqlite3 *db, const char *plan, int column, int *reads, odp_error *err)
{
    odp_arena arena = {0};
    odp_texts running = {0};
    odp_running_statements(db, &running, &arena);
    odp_status rc = arena.failed ? odp_fail_memory(err) : ODP_OK;
    *reads = -1;
    for (int i = 0; rc == ODP_OK && *reads && i < running.count; i++)
        rc = read_program(db, running.items[i], plan, column, reads, err);
    odp_arena_free(&arena);
    if (rc != ODP_OK || *reads < 0) *reads = 0;
    return rc == ODP_NOMEM || rc == ODP_INTERRUPTED ? rc : ODP_OK;
}
