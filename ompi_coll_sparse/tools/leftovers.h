/* The calls that no rule matches at any level, and that so go to the previous module. */
#ifndef SPARSE_LEFTOVERS_H
#define SPARSE_LEFTOVERS_H

#include "rules/rules.h"

/* Prints them to standard output; nothing if there are none. */
void sparse_print_leftovers(const struct sparse_rules *rules);

#endif
