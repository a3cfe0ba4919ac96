#include "plan/model/cost.h"

#include "topology/arithmetic.h"

/* Tuning constant: the seconds that the holder takes to pass a message to or from its carrier. */
static const double HANDOVER = 0.25e-6;
/* Tuning constant: the bytes a second that a rank can pass to a carrier, and that to the
 * network. */
static const double COPY_RATE = 4e9;
/* And the bytes a second that it copies or combines. */
static const double HOLDER_RATE = 8e9;

void sparse_cost_round(struct sparse_cost *cost, const struct sparse_model *model, int peers,
                       double bytes, enum sparse_flow flow)
{
    const struct sparse_network *network = &model->network;
    if (peers == 0)
        return;
    size_t rails = sparse_max(sparse_min(model->rails, (size_t)bytes / model->stripe), 1);
    size_t messages = sparse_max(sparse_divide_up((size_t)bytes / rails, model->message), 1);
    size_t links = sparse_divide_up(peers * rails, model->carriers);
    double work = (double)(links * messages) * network->overhead;
    if (model->carriers > 1)
        work = sparse_longer(work, (double)(peers * rails * messages) * HANDOVER +
                                       peers * bytes / HOLDER_RATE);
    double port = peers * bytes / network->bandwidth;
    double connection = bytes / (double)rails *
                        (double)sparse_divide_up(rails, model->fewest_rails) / network->connection;
    /* Passing messages to their carriers and back takes about as long as one overhead. */
    double fixed = (model->carriers > 1 ? 2 : 1) * network->overhead;
    double wire = sparse_longer(port, connection) + network->overhead;
    double ways = flow == SPARSE_BOTH_WAYS ? 2 : 1;
    double time = sparse_longer(network->latency + fixed + sparse_longer(work, wire), ways * work);
    cost->time += time;
    cost->overlapped += flow == SPARSE_BOTH_WAYS ? time : 0;
    cost->port += port;
    cost->connection = sparse_longer(cost->connection, connection);
    cost->work += ways * work;
    cost->load += peers * ((double)(rails * messages) * network->overhead + bytes / COPY_RATE);
    cost->traffic += ways * peers * bytes;
    cost->lags += flow == SPARSE_BOTH_WAYS;
}

struct sparse_cost sparse_cost_then(struct sparse_cost first, struct sparse_cost second)
{
    return (struct sparse_cost){first.time + second.time,
                                first.port + second.port,
                                first.connection + second.connection,
                                first.work + second.work,
                                first.load + second.load,
                                first.traffic + second.traffic,
                                first.overlapped + second.overlapped,
                                first.lags + second.lags};
}

struct sparse_cost sparse_cost_beside(struct sparse_cost first, struct sparse_cost second)
{
    struct sparse_cost both = sparse_cost_then(first, second);
    both.port = sparse_longer(first.port, second.port);
    both.connection = sparse_longer(first.connection, second.connection);
    return both;
}

struct sparse_cost sparse_cost_times(struct sparse_cost cost, int times)
{
    return (struct sparse_cost){cost.time * times,       cost.port * times, cost.connection * times,
                                cost.work * times,       cost.load * times, cost.traffic * times,
                                cost.overlapped * times, cost.lags * times};
}

struct sparse_model sparse_model_of_parts(const struct sparse_model *model)
{
    struct sparse_model of_parts = *model;
    of_parts.network.bandwidth /= 1 - model->vacant;
    if (model->vacant > 0)
        of_parts.fewest_rails = model->rails;
    return of_parts;
}

double sparse_cost_part(const struct sparse_model *model, double bytes, int count)
{
    size_t elements = sparse_divide_up((size_t)bytes, model->unit);
    return (double)(sparse_divide_up(elements, count) * model->unit);
}
