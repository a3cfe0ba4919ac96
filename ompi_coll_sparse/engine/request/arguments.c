#include "engine/request/arguments.h"

#include "engine/dispatch/topology.h"

static void *copy_arrays(struct sparse_side *side, int ranks)
{
    ompi_datatype_t **types =
        malloc(ranks * (sizeof(ompi_datatype_t *) + sizeof(MPI_Aint) + sizeof(sparse_count_t)) + 1);
    if (!types)
        return NULL;
    MPI_Aint *offsets = (MPI_Aint *)(types + ranks);
    if (side->types)
        side->types = memcpy(types, side->types, ranks * sizeof(ompi_datatype_t *));
    side->counts = sparse_copy_counts((sparse_count_t *)(offsets + ranks), side->counts, ranks);
    if (side->offsets)
        side->offsets = sparse_copy_offsets(offsets, side->offsets, ranks);
    return types;
}

static void hold(opal_object_t *object, bool holding)
{
    if (holding) {
        OBJ_RETAIN(object);
    } else {
        OBJ_RELEASE(object);
    }
}

static inline void hold_all(const struct sparse_arguments *kept, const ompi_communicator_t *comm,
                            bool holding)
{
    ompi_op_t *op = kept->call.op;
    if (op && !ompi_op_is_intrinsic(op))
        hold(&op->super, holding);
    for (int space = 0; space < 2; space++) {
        const struct sparse_side *side = kept->sides[space];
        int count = !side         ? 0
                    : side->types ? sparse_block_count(comm, kept->call.collective, space)
                                  : 1;
        for (int i = 0; i < count; i++) {
            ompi_datatype_t *type = side->types ? side->types[i] : side->type;
            if (type && !ompi_datatype_is_predefined(type))
                hold(&type->super.super, holding);
        }
    }
}

bool sparse_arguments_keep(struct sparse_arguments *kept, const struct sparse_call *call,
                           const struct sparse_key *key, const ompi_communicator_t *comm)
{
    bool is_root = call->root == comm->c_my_rank,
         in_place = sparse_key_flags(key) & SPARSE_IN_PLACE;
    kept->call = *call;
    kept->arrays[0] = kept->arrays[1] = NULL;
    for (enum sparse_space space = SPARSE_INPUT; space <= SPARSE_OUTPUT; space++) {
        struct sparse_side *side = kept->sides[space] = (struct sparse_side *)sparse_side_of(
            &kept->call, call->collective, space, is_root, in_place);
        if (side && side->counts &&
            !(kept->arrays[space] =
                  copy_arrays(side, sparse_block_count(comm, call->collective, space)))) {
            free(kept->arrays[0]);
            return false;
        }
    }
    hold_all(kept, comm, true);
    return true;
}

void sparse_arguments_release(struct sparse_arguments *kept, const ompi_communicator_t *comm)
{
    hold_all(kept, comm, false);
    if (sparse_has_trait(kept->call.collective, SPARSE_VARIES)) {
        free(kept->arrays[0]);
        free(kept->arrays[1]);
    }
}
