/* document.h - a YAML file as a tree of texts, lists and maps that know their places. It knows nothing of projects.
 * Every value is text, as it was typed: 0007 and NO stay what they are. */
#pragma once

#include "core/error.h"
#include "core/memory.h"

#define PROJECT_HARD_SPACE "\xC2\xA0"

typedef enum project_kind { PROJECT_NOTHING, PROJECT_TEXT, PROJECT_LIST, PROJECT_MAP } project_kind;

/* An alias shares the node that it names. */
typedef struct project_node {
    project_kind kind;
    const char *text;  /* empty unless it is of kind TEXT */
    bool is_plain;     /* a text without quotes, or a list in brackets */
    bool is_folded;    /* a text of several lines, which YAML has joined with blanks */
    bool is_cut;       /* a text without quotes that YAML has ended at a word such as #1 */
    int blanks_before; /* of an item in brackets: those after the comma */
    int count;
    const struct project_node **items;
    const struct project_node **keys; /* of a map: texts that differ in more than letter case */
    const char *file;
    int line, column; /* from 1 */
} project_node;

/* The tree lies in the arena, and borrows the path. */
odp_status project_document_read(const char *path, odp_arena *arena, const project_node **root, odp_error *err);

/* Puts the node's place before an error, and returns its status. */
odp_status project_at(const project_node *node, odp_error *err);
#define project_fail(node, err, hint, ...) \
    ((void)odp_fail_hint(err, ODP_USAGE, hint, __VA_ARGS__), project_at(node, err), ODP_USAGE)

/* Fails unless the node is of that kind. */
odp_status project_expect(const project_node *node, project_kind kind, const char *what, odp_error *err);
/* Fails for a text that is cut. It is for values in which a # may well be meant. */
odp_status project_expect_uncut(const project_node *text, odp_error *err);
