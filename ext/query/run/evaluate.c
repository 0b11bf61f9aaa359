#include "query/run/evaluate.h"

#include "query/run/amounts.h"
#include "query/run/kernel_calls.h"
#include "query/run/operators.h"

typedef struct odp_register {
    uint64_t stamp; /* of the chunk that `vector` is for */
    odp_vector vector;
    uint64_t block_stamp; /* of the feed that `cells` are from */
    odp_column cells;
    odp_call call;
    odp_kernel_calls kernel_calls;
    uint32_t codes[ODP_CHUNK_ROWS];
    odp_value values[ODP_CHUNK_ROWS];
} odp_register;

odp_status odp_evaluator_open(odp_evaluator *evaluator, const odp_plan *plan, odp_error *err)
{
    evaluator->plan = plan;
    evaluator->registers = odp_alloc((size_t)plan->expressions->count * sizeof *evaluator->registers);
    return evaluator->registers ? ODP_OK : odp_fail_memory(err);
}

void odp_evaluator_close(odp_evaluator *evaluator)
{
    for (int i = 0; evaluator->registers && i < evaluator->plan->expressions->count; i++) {
        if (!evaluator->registers[i]) continue;
        odp_call_close(&evaluator->registers[i]->call);
        odp_kernel_calls_close(&evaluator->registers[i]->kernel_calls);
    }
    odp_free(evaluator->registers);
    sqlite3_close(evaluator->calculator);
    odp_arena_free(&evaluator->arena);
}

static odp_register *register_of(odp_evaluator *evaluator, const odp_expr *expr)
{
    odp_register **known = &evaluator->registers[expr->number];
    if (*known) return *known;
    size_t bytes = expr->operation == ODP_DO_CONSTANT ? offsetof(odp_register, codes) : sizeof **known;
    *known = odp_arena_alloc(&evaluator->arena, bytes);
    if (*known)
        memset(*known, 0, offsetof(odp_register, codes));
    else
        odp_evaluator_keep(evaluator, odp_fail_memory(&evaluator->failure));
    return *known;
}

/* Columns may share their values, so those that SQL sees otherwise are changed in a copy. */
static odp_status show_values(const odp_expr *column, odp_register *own, odp_error *err)
{
    odp_column *cells = &own->cells;
    odp_kind highest = ODP_NULL;
    for (int i = 0; i < cells->value_count; i++)
        highest = cells->values[i].kind > highest ? cells->values[i].kind : highest;
    if (highest > ODP_BLOB) {
        for (int i = 0; i < cells->value_count; i++) own->values[i] = odp_value_shown(&cells->values[i]);
        cells->values = own->values;
    }
    if (column->is_summed && column->scale >= 0 &&
        !odp_amounts_have_scale(cells->values, cells->value_count, column->scale))
        return odp_give_up(err, "an amount has more decimals than its field declares");
    return ODP_OK;
}

static odp_status decode(odp_evaluator *evaluator, const odp_expr *column, odp_register *own)
{
    static const odp_block_bytes fetched = {0};
    const odp_feed *feed = &evaluator->feeds[column->source];
    if (own->block_stamp == feed->stamp) return ODP_OK;
    const odp_source *source = evaluator->plan->sources->items[column->source];
    int slot = source->stored->table->schema.fields[column->column].slot;
    ODP_TRY(odp_block_values(feed->block, &fetched, slot, &own->cells, &evaluator->failure));
    ODP_TRY(odp_block_codes(feed->block, &fetched, slot, &own->cells, &evaluator->failure));
    own->block_stamp = feed->stamp;
    return show_values(column, own, &evaluator->failure);
}

bool odp_evaluator_column(odp_evaluator *evaluator, const odp_expr *column, odp_column *cells)
{
    odp_register *own = register_of(evaluator, column);
    if (!own || !odp_evaluator_keep(evaluator, decode(evaluator, column, own))) return false;
    *cells = own->cells;
    return true;
}

static void read_block(odp_evaluator *evaluator, const odp_expr *column, const odp_chunk *chunk, odp_register *own)
{
    if (!odp_evaluator_keep(evaluator, decode(evaluator, column, own))) return;
    const uint16_t *codes = own->cells.codes;
    const uint32_t *rows = chunk->rows[column->source];
    int count = chunk->count;
    own->vector = (odp_vector){own->cells.values, own->codes, (uint32_t)own->cells.value_count};
    if (own->cells.value_count == 1)
        own->vector.codes = odp_same_codes;
    else if (rows[count - 1] == (uint32_t)count - 1 && memcmp(rows, odp_own_codes, count * sizeof *rows) == 0)
        for (int i = 0; i < count; i++) own->codes[i] = codes[i];
    else
        for (int i = 0; i < count; i++) own->codes[i] = codes[rows[i]];
}

static void read_column(odp_evaluator *evaluator, const odp_expr *column, const odp_chunk *chunk, odp_register *own)
{
    const odp_feed *feed = &evaluator->feeds[column->source];
    if (feed->block) {
        read_block(evaluator, column, chunk, own);
        return;
    }
    if (!feed->rows && !feed->vectors) return;
    odp_vector all = feed->rows ? odp_rows_view(feed->rows, feed->is_kept ? column->kept_place : column->column, 0)
                                : feed->vectors[column->column];
    const uint32_t *rows = chunk->rows[column->source];
    for (int i = 0, count = chunk->count; i < count; i++) own->codes[i] = all.codes[rows[i]];
    own->vector = (odp_vector){all.values, own->codes, all.value_count};
}

/* The codes that all operands but the constant ones have, if there are fewer values than rows; else NULL. */
static const odp_vector *shared_dictionary(const odp_vector *operands, int operand_count, int row_count)
{
    const odp_vector *shared = &odp_null_vector;
    for (const odp_vector *operand = operands; operand < operands + operand_count; operand++) {
        if (operand->value_count == 1) continue;
        if (shared->value_count > 1 && (shared->codes != operand->codes || shared->value_count != operand->value_count))
            return NULL;
        shared = operand;
    }
    return shared->value_count <= (uint32_t)row_count ? shared : NULL;
}

static odp_status call(odp_evaluator *evaluator, const odp_expr *expr, const odp_vector *operands, int count,
                       odp_register *own, odp_vector *result)
{
    if (!expr->sql) return odp_give_up(&evaluator->failure, "a row value meets NULL");
    if (!own->call.statement)
        ODP_TRY(odp_call_open(&own->call, &evaluator->calculator, expr->sql, expr->operand_count,
                              &evaluator->plan->query->budget, &evaluator->failure));
    return odp_call_run(&own->call, operands, count, own->codes, result, &evaluator->failure);
}

static odp_status finish_rounding(odp_evaluator *evaluator, const odp_expr *expr, const odp_vector *operands, int count,
                                  odp_register *own)
{
    uint32_t places[ODP_CHUNK_ROWS], codes[ODP_CHUNK_ROWS];
    int open = 0;
    for (int i = 0; i < count; i++) {
        if (own->values[i].kind != ODP_ABSENT) continue;
        places[open] = (uint32_t)i;
        codes[open++] = operands[0].codes[i];
    }
    if (!open) return ODP_OK;
    odp_vector asked[] = {{operands[0].values, codes, operands[0].value_count}, operands[expr->operand_count - 1]};
    odp_vector rounded;
    ODP_TRY(call(evaluator, expr, asked, open, own, &rounded));
    for (int i = 0; i < open; i++) own->values[places[i]] = *odp_vector_at(&rounded, i);
    return ODP_OK;
}

/* Out of line, so that its arrays do not add to each level of the recursion. */
__attribute__((noinline)) static odp_status operate(odp_evaluator *evaluator, const odp_expr *expr,
                                                    const odp_vector *operands, int row_count, odp_register *own)
{
    if (expr->operation == ODP_DO_KERNEL) {
        own->kernel_calls.share.budget = &evaluator->plan->query->budget;
        return odp_kernel_calls_run(&own->kernel_calls, expr, operands, row_count, own->values, own->codes,
                                    &own->vector, &evaluator->failure);
    }
    const odp_vector *shared = shared_dictionary(operands, expr->operand_count, row_count);
    odp_vector dictionaries[ODP_MOST_OPERANDS];
    dictionaries[0] = odp_null_vector;
    for (int i = 0; shared && i < expr->operand_count; i++)
        dictionaries[i] = (odp_vector){operands[i].values, operands[i].value_count > 1 ? odp_own_codes : odp_same_codes,
                                       operands[i].value_count};
    const odp_vector *used = shared ? dictionaries : operands;
    int count = shared ? (int)shared->value_count : row_count;
    if (!odp_operate(expr, used, count, own->values))
        return call(evaluator, expr, operands, row_count, own, &own->vector);
    own->vector = (odp_vector){own->values, shared ? shared->codes : odp_own_codes, (uint32_t)count};
    return expr->operation == ODP_DO_ROUND ? finish_rounding(evaluator, expr, used, count, own) : ODP_OK;
}

const odp_vector *odp_evaluate(odp_evaluator *evaluator, const odp_expr *expr, const odp_chunk *chunk)
{
    odp_register *own = evaluator->status == ODP_OK ? register_of(evaluator, expr) : NULL;
    if (!own) return &odp_null_vector;
    if (own->stamp == chunk->stamp) return &own->vector;
    own->stamp = chunk->stamp;
    own->vector = odp_null_vector;
    odp_vector operands[ODP_MOST_OPERANDS];
    operands[0] = odp_null_vector;
    for (int i = 0; i < expr->operand_count; i++) operands[i] = *odp_evaluate(evaluator, expr->operands[i], chunk);
    if (expr->operation == ODP_DO_CONSTANT)
        own->vector.values = &expr->constant;
    else if (expr->operation == ODP_DO_COLUMN)
        read_column(evaluator, expr, chunk, own);
    else if (evaluator->status == ODP_OK)
        odp_evaluator_keep(evaluator, operate(evaluator, expr, operands, chunk->count, own));
    return evaluator->status == ODP_OK ? &own->vector : &odp_null_vector;
}

bool odp_evaluate_all(odp_evaluator *evaluator, const odp_list *expressions, const odp_chunk *chunk,
                      odp_vector *vectors)
{
    for (int i = 0; i < expressions->count; i++)
        vectors[i] = *odp_evaluate(evaluator, odp_expr_at(expressions, i), chunk);
    return evaluator->status == ODP_OK;
}
