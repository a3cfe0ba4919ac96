/* Times every point in one way. Both functions are collective, and leave out the points that would
 * take them far past `end`, by the bench's clock. */
#ifndef SPARSE_SURVEY_H
#define SPARSE_SURVEY_H

#include "tools/tuner/tuning.h"

/* The built-in rules, with the network's figures and without. Doubts figures that do harm. */
void sparse_survey_defaults(struct sparse_tuning *tuning, double end);
/* The previous module. Its connections stay open, and slow whatever is timed later. */
void sparse_survey_stock(struct sparse_tuning *tuning, double end);

#endif
