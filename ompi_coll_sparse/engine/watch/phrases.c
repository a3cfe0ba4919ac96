#include "engine/watch/phrases.h"

#include <inttypes.h>

struct sparse_phrase sparse_phrase(const char *format, ...)
{
    struct sparse_phrase phrase = {""};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

static struct sparse_phrase with_commas(uint64_t number)
{
    return number < 1000
               ? sparse_phrase("%" PRIu64, number)
               : sparse_phrase("%s,%03" PRIu64, with_commas(number / 1000).text, number % 1000);
}

struct sparse_phrase sparse_rank_phrase(ompi_communicator_t *comm, int rank)
{
    char host[SPARSE_HOST_BYTES];
    sparse_host_of(comm, rank, host);
    return sparse_phrase("rank %d (%s)", rank, host);
}

struct sparse_phrase sparse_world_rank_phrase(const ompi_communicator_t *comm, int rank)
{
    int process = sparse_process_of(comm, rank);
    return process == rank ? (struct sparse_phrase){""}
                           : sparse_phrase("; rank %d is rank %d of MPI_COMM_WORLD", rank, process);
}

struct sparse_phrase sparse_name_phrase(enum sparse_collective collective, enum sparse_form form)
{
    return sparse_phrase("%s%s%s", form == SPARSE_NONBLOCKING ? "i" : "",
                         sparse_collectives[collective].name,
                         form == SPARSE_PERSISTENT ? "_init" : "");
}

static const char *op_name(unsigned handle)
{
#define OP(name)                                                                                   \
    {                                                                                              \
        name, #name                                                                                \
    }
    const struct {
        const ompi_op_t *op;
        const char *name;
    } ops[] = {OP(MPI_MAX),  OP(MPI_MIN),  OP(MPI_SUM),    OP(MPI_PROD),
               OP(MPI_LAND), OP(MPI_BAND), OP(MPI_LOR),    OP(MPI_BOR),
               OP(MPI_LXOR), OP(MPI_BXOR), OP(MPI_MAXLOC), OP(MPI_MINLOC)};
    for (size_t i = 0; i < sizeof ops / sizeof *ops; i++)
        if ((unsigned)ops[i].op->o_f_to_c_index == handle)
            return ops[i].name;
    return handle == SPARSE_USERS_COMMUTING_OP ? "a user's op that commutes"
           : handle == SPARSE_USERS_OP         ? "a user's op that does not commute"
                                               : "another op";
}

struct sparse_phrase sparse_call_phrase(const struct sparse_signature *call, enum sparse_form form,
                                        const struct sparse_signature *other)
{
    enum sparse_collective collective = sparse_signed_collective(call);
    struct sparse_phrase phrase = sparse_name_phrase(collective, form);
    unsigned op = sparse_signed_op(call);
    if (call->bytes)
        phrase = sparse_phrase("%s of %s%" PRIu64 " bytes", phrase.text,
                               collective == SPARSE_ALLGATHERV ? "up to " : "", call->bytes);
    if (sparse_has_trait(collective, SPARSE_ROOTED))
        phrase =
            sparse_phrase("%s %s root %d", phrase.text,
                          collective == SPARSE_BCAST || sparse_scatters(collective) ? "from" : "to",
                          sparse_signed_root(call));
    if (op && other && sparse_signed_op(other) && sparse_signed_op(other) != op)
        phrase = sparse_phrase("%s with %s", phrase.text, op_name(op));
    return phrase;
}

struct sparse_phrase sparse_place_phrase(const struct sparse_signature *call,
                                         const ompi_communicator_t *comm)
{
    const char *name = comm->c_name;
    return sparse_phrase("call %s of %s", with_commas(call->number).text,
                         name && *name ? name : "a communicator without a name");
}

struct sparse_phrase sparse_last_call_phrase(const struct sparse_journal *journal)
{
    struct sparse_signature call = sparse_journal_last(journal);
    return sparse_phrase("%s, %s",
                         sparse_name_phrase(sparse_signed_collective(&call), journal->form).text,
                         sparse_place_phrase(&call, journal->comm).text);
}
