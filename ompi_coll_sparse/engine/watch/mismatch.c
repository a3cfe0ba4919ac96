#include "engine/watch/mismatch.h"

#include "engine/settings.h"
#include "engine/watch/phrases.h"

static bool look_alike(const struct sparse_signature *a, const struct sparse_signature *b)
{
    return a->what == b->what && a->bytes == b->bytes;
}

int sparse_first_difference(const struct sparse_journal *journal,
                            const struct sparse_excerpt *excerpt, struct sparse_signature *own)
{
    for (int place = excerpt->length - 1; place >= 0; place--) {
        const struct sparse_signature *theirs = &excerpt->calls[place];
        if (sparse_journal_at(journal, excerpt->newest - place, own) &&
            (journal->form == SPARSE_PERSISTENT ? !look_alike(own, theirs)
                                                : own->hash != theirs->hash))
            return place;
    }
    return -1;
}

static struct sparse_phrase own_rank(const struct sparse_journal *journal)
{
    return sparse_rank_phrase(journal->comm, ompi_comm_rank(journal->comm));
}

/* `other` is the peer's signature, if that is known. */
static void disagree(const struct sparse_journal *journal, const struct sparse_signature *own,
                     int rank, const struct sparse_signature *other, struct sparse_phrase theirs)
{
    sparse_say("error: ranks disagree on %s: %s is in %s, %s in %s%s%s",
               sparse_place_phrase(own, journal->comm).text, own_rank(journal).text,
               sparse_call_phrase(own, journal->form, other).text,
               sparse_rank_phrase(journal->comm, rank).text, theirs.text,
               sparse_world_rank_phrase(journal->comm, ompi_comm_rank(journal->comm)).text,
               sparse_world_rank_phrase(journal->comm, rank).text);
}

static void disagree_beyond_signature(const struct sparse_journal *journal,
                                      const struct sparse_signature *call, int rank,
                                      struct sparse_phrase how)
{
    disagree(journal, call, rank, NULL,
             sparse_phrase("%s%s", sparse_call_phrase(call, journal->form, NULL).text, how.text));
}

int sparse_check_excerpt(const struct sparse_journal *journal, int rank,
                         const struct sparse_excerpt *excerpt)
{
    struct sparse_signature own;
    int place = sparse_first_difference(journal, excerpt, &own);
    if (place < 0)
        return OMPI_SUCCESS;
    const struct sparse_signature *theirs = &excerpt->calls[place];
    int error = sparse_signed_collective(&own) != sparse_signed_collective(theirs) ? MPI_ERR_OTHER
                : sparse_signed_root(&own) != sparse_signed_root(theirs)           ? MPI_ERR_ROOT
                : sparse_signed_op(&own) != sparse_signed_op(theirs)               ? MPI_ERR_OP
                : look_alike(&own, theirs)                                         ? MPI_ERR_OTHER
                                           : MPI_ERR_TRUNCATE;
    const char *how = look_alike(&own, theirs) ? " after different calls"
                      : error == MPI_ERR_TRUNCATE && own.bytes == theirs->bytes
                          ? " with other counts"
                          : "";
    disagree(journal, &own, rank, theirs,
             sparse_phrase("%s%s", sparse_call_phrase(theirs, journal->form, &own).text, how));
    return error;
}

int sparse_peer_failed(const struct sparse_journal *journal, int rank)
{
    sparse_say("error: %s cannot end %s: %s has had an error", own_rank(journal).text,
               sparse_last_call_phrase(journal).text, sparse_rank_phrase(journal->comm, rank).text);
    return MPI_ERR_OTHER;
}

int sparse_sent_too_much(const struct sparse_journal *journal, int rank,
                         const struct sparse_signature *call)
{
    disagree_beyond_signature(
        journal, call, rank,
        sparse_phrase(" and sends more than rank %d expects", ompi_comm_rank(journal->comm)));
    return MPI_ERR_TRUNCATE;
}

int sparse_counts_differ(const struct sparse_journal *journal, int rank)
{
    struct sparse_signature call = sparse_journal_last(journal);
    disagree_beyond_signature(journal, &call, rank, sparse_phrase(" with other counts"));
    return MPI_ERR_TRUNCATE;
}

int sparse_in_another_call(const struct sparse_journal *journal, int rank,
                           enum sparse_collective collective)
{
    struct sparse_signature call = sparse_journal_last(journal);
    disagree(journal, &call, rank, NULL,
             collective < SPARSE_COLLECTIVES
                 ? sparse_phrase("another call, of %s",
                                 sparse_name_phrase(collective, journal->form).text)
                 : sparse_phrase("another call"));
    return MPI_ERR_OTHER;
}

int sparse_own_counts_differ(const struct sparse_journal *journal, size_t sent, size_t expected)
{
    struct sparse_signature call = sparse_journal_last(journal);
    struct sparse_phrase rank = own_rank(journal);
    sparse_say("error: ranks disagree on %s: %s is in %s and sends %zu bytes, where %s expects %zu",
               sparse_place_phrase(&call, journal->comm).text, rank.text,
               sparse_name_phrase(sparse_signed_collective(&call), journal->form).text, sent,
               rank.text, expected);
    return MPI_ERR_TRUNCATE;
}
