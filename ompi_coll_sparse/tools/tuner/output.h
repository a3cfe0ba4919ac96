/* The findings, for people and as rules. */
#ifndef SPARSE_OUTPUT_H
#define SPARSE_OUTPUT_H

#include "tools/tuner/tuning.h"

/* Lines of plain text. */
void sparse_print_summary(const struct sparse_tuning *tuning, FILE *out);
void sparse_print_tuned_rules(const struct sparse_tuning *tuning, FILE *out);
/* `rules_path` is named on the page. */
void sparse_print_report(const struct sparse_tuning *tuning, const char *rules_path, FILE *out);

/* What one of these prints, for the caller to free. */
char *sparse_printed(void (*print)(const struct sparse_tuning *, FILE *),
                     const struct sparse_tuning *tuning);

void sparse_print_time(double seconds, FILE *out);
/* "allreduce", and the communicator unless it is the whole job. */
void sparse_print_call(const struct sparse_tuning *tuning, const struct sparse_case *tuned,
                       FILE *out);

static inline void sparse_print_size(size_t bytes, FILE *out)
{
    sparse_range_print((struct sparse_range){bytes, bytes}, true, out);
}

#endif
