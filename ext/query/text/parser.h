/* parser.h - between the reader of SELECTs and that of expressions. SQLite judges the grammar, so they may accept more
 * than it does, but what it accepts they must read as it does, or decline. */
#pragma once

#include "query/text/tokens.h"
#include "query/text/tree.h"

typedef struct odp_parser {
    odp_tokens in;
    const struct odp_with *with; /* the innermost WITH in force */
    const char *database;        /* of bare table names, or NULL for any */
} odp_parser;

/* Each level of recursion counts, so that no statement can exhaust the stack. */
void odp_parser_descend(odp_parser *parser);
/* A node that starts at the token in hand, and the end of one after the last token taken. */
odp_node *odp_parser_begin(odp_parser *parser, odp_node_kind kind);
odp_node *odp_parser_end(const odp_parser *parser, odp_node *node);

bool odp_parser_at_select(const odp_parser *parser);
odp_node *odp_parse_select(odp_parser *parser);
/* Reads the table after an IN, as a SELECT of all its columns. */
odp_node *odp_parse_table_as_select(odp_parser *parser);

odp_node *odp_parse_expression(odp_parser *parser);
/* Adds expressions, with commas between them, as children. */
void odp_parse_expressions(odp_parser *parser, odp_node *parent);
/* Adds terms as children, and to `terms` unless that is NULL. */
void odp_parse_terms(odp_parser *parser, odp_node *parent, odp_list *terms);
/* Reads a window's definition with its parentheses, and adds its expressions as children. */
void odp_parse_window(odp_parser *parser, odp_node *window);
