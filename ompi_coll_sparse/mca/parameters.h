/* The MCA parameters, and the settings that follow from them. */
#ifndef SPARSE_PARAMETERS_H
#define SPARSE_PARAMETERS_H

#include "compat/compat.h"
#include "engine/transport.h"

void sparse_parameters_register(const mca_base_component_t *component);

/* Negative unless `coll` names the component or its priority is set. */
int sparse_parameters_priority(bool named);

/* By parameter: a hash of its value if all ranks must have the same, else 0. */
enum { SPARSE_MOST_PARAMETERS = 24 };
void sparse_parameters_digest(uint64_t digests[SPARSE_MOST_PARAMETERS]);
const char *sparse_parameter_name(int index);

/* Reads the parameters and the rules. What is wrong is left in the settings, for the ranks to
 * report together. */
void sparse_settings_load(void);
/* Takes the transport's figures, but for those that the rules or the parameter give. */
void sparse_settings_use(struct sparse_transport transport);
void sparse_settings_dump(void);
void sparse_settings_free(void);

#endif
