/* The subcommands of ompi-sparse, and what they share. */
#ifndef SPARSE_COMMANDS_H
#define SPARSE_COMMANDS_H

#include "rules/reader.h"
#include "rules/rules.h"
#include "rules/vocabulary.h"
#include "topology/overlay.h"

#include <argp.h>

enum { SPARSE_EXIT_USAGE = 2 };

/* Each is a main function, whose argv[0] is "ompi-sparse NAME". */
int sparse_command_check(int argc, char **argv);
int sparse_command_convert(int argc, char **argv);
int sparse_command_explain(int argc, char **argv);
int sparse_command_overlay(int argc, char **argv);
int sparse_command_simulate(int argc, char **argv);

/* Ends the program if `memory` is NULL. */
void *sparse_tool_allocated(void *memory);
/* Like reallocarray and calloc, but the program ends when out of memory. */
void *sparse_tool_resize(void *array, size_t count, size_t size);
void *sparse_tool_zeroed(size_t count, size_t size);

/* Prints the error and ends the program. */
_Noreturn void sparse_tool_fail(const struct sparse_error *error);

struct sparse_quoted sparse_tool_quote(const char *argument);

/* The index of an argument among the names. Any other word ends the program as a usage error. */
int sparse_tool_choose(const struct sparse_vocabulary *names, const char *argument,
                       const struct argp_state *state);
enum sparse_overlay sparse_tool_overlay(const char *name, const struct argp_state *state);
enum sparse_collective sparse_tool_collective(const char *name, const struct argp_state *state);
/* 0 for `auto`. */
int sparse_tool_max_peers(const char *text, const struct argp_state *state);
/* Ends the program where a job would stop: if the links take a rank past `max_peers`. */
struct sparse_links sparse_tool_links(enum sparse_overlay overlay,
                                      const struct sparse_layout *layout, int max_peers);
/* A number that is at least `least`. */
double sparse_tool_real(const char *text, const char *option, double least,
                        const struct argp_state *state);
/* A size from 1 to `max`. For any other text, `expected` begins the usage error. */
uint64_t sparse_tool_amount(const char *text, const char *expected, uint64_t max,
                            const struct argp_state *state);

/* The arguments `[--component NAME]... FILE`: the input of the child parser. */
struct sparse_rules_arguments {
    const char *path;
    const char *components[SPARSE_MAX_COMPONENTS + 1];
    int component_count;
};
extern const struct argp_child sparse_rules_parsers[];
/* The same without FILE. */
extern const struct argp_child sparse_component_parsers[];

struct sparse_rules *sparse_tool_built_in_rules(void);

/* Ends the program if the file is wrong. Adds the number of remarks, printed to `out`, to
 * `remarks`. */
struct sparse_rules *sparse_tool_read_rules(const struct sparse_rules_arguments *arguments,
                                            FILE *out, int *remarks);

#endif
