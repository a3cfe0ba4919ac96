/* The ways in which a team's messages travel. */
#ifndef SPARSE_TRANSPORTS_H
#define SPARSE_TRANSPORTS_H

#include "plan/teams/team.h"

extern const struct sparse_transport sparse_within_node, sparse_between_nodes;

/* All members exchange at once, in another component's alltoallv. */
extern const struct sparse_transport sparse_by_component;

/* Has the level's component run a collective, on the ranks that hold the team's data. */
void sparse_delegate(const struct sparse_team *team, struct sparse_delegation delegation);

#endif
