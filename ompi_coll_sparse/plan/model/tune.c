#include "plan/model/tune.h"

#include "plan/algorithms/stages.h"
#include "rules/applies.h"
#include "topology/digits.h"

/* Tuning constants. */
enum { NODE_SEGMENT = 128 << 10, UNKNOWN_SEGMENT = 512 << 10, SMALLEST_SEGMENT = 8 << 10 };
/* A call in the background may get through only one segment in a visit. */
enum { BACKGROUND_SEGMENT = 4 << 20, BACKGROUND_SEGMENTS = 4 };
enum { SMALLEST_PART = 4 << 10, SMALL_NODE = 4, MANY_NODES = 128 };
enum { SMALLEST_STRIPE = 4 << 10, SMALLEST_FIXED_STRIPE = 256, FEWEST_BANKS = 3 };
/* The bytes a second that a segment passes through the stages inside a node. */
static const double NODE_RATE = 10e9;
static const double LOAD_WEIGHT = 0.5, PORT_WEIGHT = 0.125;

/* Delegated counts are ints. */
enum { LARGEST_SCRATCH = 1 << 30 };

static size_t whole_units(size_t bytes, size_t unit)
{
    return sparse_max(bytes / unit, 1) * unit;
}

static bool wants_one_segment(const struct sparse_problem *problem, enum sparse_level level)
{
    return problem->choice[SPARSE_GLOBAL].one_segment ||
           (problem->delegates && !problem->choice[level].segment);
}

/* Whether a single node's call goes straight from each source to its targets. Its pieces then pass
 * through the slots just as well if they are large. */
static bool takes_one_hop(const struct sparse_problem *problem)
{
    const struct sparse_choice *choice = &problem->choice[SPARSE_INTRA_NODE];
    int ranks = problem->layout->ranks;
    if (sparse_has_trait(problem->collective, SPARSE_REDUCES))
        return ranks == 2;
    return ranks <= (choice->fanin ? choice->fanin : SPARSE_FANIN) && !problem->places &&
           (choice->pattern == SPARSE_EXCHANGE ||
            (problem->collective != SPARSE_ALLGATHER && problem->collective != SPARSE_ALLGATHERV));
}

size_t sparse_node_piece(const struct sparse_problem *problem, size_t unit)
{
    size_t wanted = problem->choice[SPARSE_INTRA_NODE].segment;
    if (wants_one_segment(problem, SPARSE_INTRA_NODE))
        wanted = LARGEST_SCRATCH;
    if (!wanted && problem->background &&
        (problem->layout->nodes > 1 ? problem->layout->largest_node <= 2 : takes_one_hop(problem)))
        wanted = BACKGROUND_SEGMENT;
    return whole_units(wanted ? wanted : NODE_SEGMENT, unit);
}

struct sparse_schedule sparse_fit(const struct sparse_problem *problem, struct sparse_demand demand,
                                  size_t wanted, size_t copies, int lags, bool *fits)
{
    size_t room = sparse_min(problem->max_scratch, LARGEST_SCRATCH) / copies;
    *fits = true;
    if (demand.one_segment || (!demand.unknown_size && demand.bytes <= sparse_min(wanted, room)))
        return (struct sparse_schedule){sparse_max(demand.bytes, 1), 0, 1};
    /* Nothing of ours moves while another component waits. */
    lags = problem->delegates ? 0 : sparse_smaller(lags, SPARSE_MOST_LAG);
    /* Where scratch is short, large pieces are worth more than a deep pipeline. */
    while (lags + 2 > FEWEST_BANKS && room / (lags + 2) < sparse_min(wanted, SMALLEST_PART))
        lags--;
    int banks = sparse_larger(lags + 2, FEWEST_BANKS);
    /* In the background, fewer segments are worth more than a spare bank. */
    if (problem->background && problem->layout->nodes > 1 && room / banks < wanted)
        banks--;
    if (room / banks < demand.unit) {
        lags = 0;
        banks = 1;
        *fits = room >= demand.unit;
    }
    /* Round segments cut round blocks into no slivers. */
    room /= banks;
    room -= room > SMALLEST_PART + demand.unit ? room % SMALLEST_PART : 0;
    return (struct sparse_schedule){whole_units(sparse_min(wanted, room), demand.unit), lags,
                                    banks};
}

struct search {
    const struct sparse_problem *problem;
    const struct sparse_links *links;
    struct sparse_demand demand;
    struct sparse_model model;
    struct sparse_tuning best;
    double best_time; /* 0 before the first */
};

/* How many operands a message between nodes may hold, where they may not be combined at will. */
static size_t operands_in_message(const struct sparse_problem *problem)
{
    const struct sparse_layout *layout = problem->layout;
    if (!sparse_keeps_order(problem) || problem->collective == SPARSE_SCAN ||
        problem->collective == SPARSE_EXSCAN || !sparse_layout_consecutive(layout))
        return 1; /* the last of these is in `node_copies` */
    return problem->fixed_order ? 8 * (size_t)sparse_log2(layout->ranks) : 4;
}

/* What a segment takes from other work, in seconds. */
static double cost_to_others(const struct search *search, struct sparse_cost cost)
{
    const struct sparse_layout *layout = search->problem->layout;
    /* Calls in the background may come many at a time, and then share the port. */
    double port = search->problem->background ? PORT_WEIGHT * cost.port : 0;
    /* Messages that are shared out keep the carriers busy, who are most of a small node. */
    double share = (double)SMALL_NODE * layout->nodes /
                   sparse_larger(layout->ranks, SMALL_NODE * layout->nodes);
    return port + (search->model.carriers > 1 ? LOAD_WEIGHT * cost.load * share * share : 0);
}

static double pipeline_time(const struct search *search, struct sparse_cost cost,
                            struct sparse_schedule schedule)
{
    enum sparse_collective stage = search->demand.stage;
    size_t segments = sparse_divide_up(sparse_max(search->demand.bytes, 1), schedule.segment);
    bool all_parts = stage == SPARSE_ALLGATHER || stage == SPARSE_REDUCE_SCATTER;
    /* A node of one rank has no stages of its own, but a scan copies and combines all the same. */
    double in_node = search->problem->layout->largest_node == 1 && stage != SPARSE_SCAN
                         ? 0
                         : (double)sparse_min(schedule.segment, search->demand.bytes) *
                               (all_parts ? search->model.nodes : 1) / NODE_RATE;
    if (stage == SPARSE_ALLREDUCE) /* up through the node, and down again */
        in_node *= 2;
    /* Ranks wait for each other a little in every segment. */
    const struct sparse_network *network = &search->model.network;
    double gap = sparse_longer(sparse_longer(cost.port, cost.connection), cost.work + in_node) +
                 network->overhead;
    /* A segment starts an exchange once the one two before it has ended that. Rounds that get no
     * lag of their own hold up every segment. */
    size_t stalls = sparse_max((segments - 1 + (segments > 2 && cost.lags > 1)) / 2,
                               (segments - 1) * sparse_larger(cost.lags - schedule.lags, 0));
    double stall = cost.overlapped / sparse_larger(cost.lags, 1);
    /* In a row of exchanges, the next segments use the port while the first waits out a latency. */
    double others = (double)(segments - 1) * gap;
    if (cost.lags > 1 && cost.overlapped >= cost.time)
        others = sparse_longer(others - network->latency, others * (cost.lags - 1) / cost.lags);
    return cost.time + in_node + sparse_longer(others, (double)stalls * stall) +
           (double)segments * cost_to_others(search, cost);
}

/* Returns the segment that it has tried. */
static size_t try_segment(struct search *search, enum sparse_algorithm algorithm, size_t wanted)
{
    const struct sparse_algorithm_code *code = sparse_code_of(algorithm);
    struct sparse_demand demand = search->demand;
    size_t probe = sparse_max(sparse_min(wanted, demand.bytes), demand.unit);
    struct sparse_cost cost = sparse_stage_cost(code, &search->model, demand.stage, (double)probe);
    /* All traffic may have to be packed, or to land in scratch. */
    size_t copies =
        demand.node_copies + 2 +
        (size_t)(cost.traffic / (double)probe + 1) * operands_in_message(search->problem);
    struct sparse_tuning tuning = search->best;
    tuning.schedule = sparse_fit(search->problem, demand, wanted, copies, cost.lags, &tuning.fits);
    tuning.between.algorithm = algorithm;
    tuning.between.radix = search->model.radix;
    tuning.between.rails = search->model.rails;
    cost = sparse_stage_cost(code, &search->model, demand.stage,
                             (double)sparse_min(tuning.schedule.segment, demand.bytes));
    double time = pipeline_time(search, cost, tuning.schedule);
    if (search->best_time == 0 || tuning.fits > search->best.fits ||
        (tuning.fits == search->best.fits && time < search->best_time)) {
        search->best = tuning;
        search->best_time = time;
    }
    return tuning.schedule.segment;
}

static void try_radix(struct search *search, enum sparse_algorithm algorithm, int radix)
{
    const struct sparse_problem *problem = search->problem;
    struct sparse_demand demand = search->demand;
    size_t fixed = problem->choice[SPARSE_INTER_NODE].segment;
    search->model.radix = radix;
    if (wants_one_segment(problem, SPARSE_INTER_NODE))
        fixed = LARGEST_SCRATCH;
    else if (!fixed && demand.unknown_size)
        /* In a gather, a relay starts on a segment once it has all of it. */
        fixed = radix < search->model.nodes && demand.stage == SPARSE_GATHER
                    ? sparse_max(UNKNOWN_SEGMENT / 4 / search->model.nodes, SMALLEST_SEGMENT)
                    : UNKNOWN_SEGMENT;
    size_t segment = try_segment(search, algorithm, fixed ? fixed : SIZE_MAX);
    size_t least = sparse_max(SMALLEST_SEGMENT, demand.unit);
    if (problem->background)
        least = sparse_max(least, demand.bytes / BACKGROUND_SEGMENTS);
    while (!fixed && !demand.one_segment && segment / 2 >= least)
        segment = try_segment(search, algorithm,
                              sparse_divide_up(segment, 2 * demand.unit) * demand.unit);
}

/* The least radix that needs no more than so many digits. */
static int radix_for(int nodes, int digits)
{
    int low = 2, high = nodes;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sparse_digit_count(nodes, middle) <= digits)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool digits_are_links(const struct sparse_links *links, int radix)
{
    int nodes = links->layout->nodes;
    for (int index = sparse_digit_count(nodes, radix); index-- > 0;) {
        struct sparse_digit digit = sparse_digit(nodes, radix, index);
        for (int value = 1; value <= digit.high; value++)
            if (!sparse_linked(links, 0, value * digit.stride))
                return false;
    }
    return true;
}

/* The widest radix up to `wanted` whose digits are all links. */
static int radix_within(const struct sparse_links *links, int wanted)
{
    if (sparse_links_complete(links) || wanted >= links->radix)
        return sparse_smaller(wanted, links->radix);
    int radix = links->radix;
    while (radix > 2 && (radix > wanted || !digits_are_links(links, radix)))
        radix /= 2;
    return radix;
}

static void try_algorithm(struct search *search, enum sparse_algorithm algorithm)
{
    const struct sparse_algorithm_code *code = sparse_code_of(algorithm);
    int nodes = search->model.nodes, fixed = search->problem->choice[SPARSE_INTER_NODE].radix;
    /* The blocks of an alltoallv may be large, and each relay would send them again. */
    if (!fixed && search->demand.stage == SPARSE_ALLTOALL &&
        sparse_has_trait(search->problem->collective, SPARSE_UNSIZED))
        fixed = nodes;
    if (code->tree == SPARSE_STAR || code->tree == SPARSE_CHAIN) {
        try_radix(search, algorithm, nodes);
    } else if (code->widest || fixed) {
        try_radix(search, algorithm, radix_within(search->links, code->widest ? nodes : fixed));
    } else if (!sparse_links_complete(search->links)) {
        for (int radix = nodes + 1; radix > 2;)
            try_radix(search, algorithm, radix = radix_within(search->links, radix - 1));
    } else {
        for (int digits = 1, tried = 0; tried != 2; digits++) {
            int radix = radix_for(nodes, digits);
            if (radix != tried)
                try_radix(search, algorithm, tried = radix);
        }
    }
}

/* The algorithms that have a reduce_scatter split a vector. A short one is not worth that, nor is a
 * small message for each of very many nodes. */
static bool cuts_too_finely(const struct search *search, const struct sparse_algorithm_code *code)
{
    enum sparse_collective stage = search->demand.stage;
    bool has_vector = stage == SPARSE_BCAST || stage == SPARSE_REDUCE ||
                      stage == SPARSE_ALLREDUCE || stage == SPARSE_SCAN;
    size_t parts =
        code->tree == SPARSE_STAR && search->model.nodes > MANY_NODES ? search->model.nodes : 1;
    return has_vector && code->reduce_scatter && search->demand.bytes <= parts * SMALLEST_PART;
}

static void try_all(struct search *search)
{
    const struct sparse_problem *problem = search->problem;
    enum sparse_collective stage = search->demand.stage;
    struct sparse_conditions call = {
        .collective = problem->collective == SPARSE_BARRIER ? SPARSE_BARRIER : stage,
        .ranks = problem->layout->ranks,
        .consecutive = sparse_layout_consecutive(problem->layout),
        .commutative = problem->commutative,
        .fixed_order = problem->fixed_order};
    sparse_conditions_of_links(&call, search->links);
    for (enum sparse_algorithm algorithm = 0; algorithm < SPARSE_FASTEST; algorithm++)
        if ((sparse_algorithms[algorithm].collectives & SPARSE_BIT(call.collective)) &&
            !sparse_why_not_between_nodes(algorithm, &call) &&
            !cuts_too_finely(search, sparse_code_of(algorithm)))
            try_algorithm(search, algorithm);
}

static struct sparse_model model_of(const struct sparse_problem *problem,
                                    const struct sparse_links *links, size_t unit)
{
    const struct sparse_choice *choice = &problem->choice[SPARSE_INTER_NODE];
    const struct sparse_network *network = &problem->network;
    const struct sparse_layout *layout = problem->layout;
    size_t message = choice->message ? choice->message : network->eager;
    /* A rail is worth a message of its own once that takes a good part of a latency. The
     * more peers there are, the more of the port their first rails fill. */
    size_t stripe =
        sparse_max((size_t)(network->latency * network->connection / 5), SMALLEST_STRIPE) *
        sparse_smaller(links->degree, SPARSE_MOST_RAILS);
    return (struct sparse_model){
        .network = *network,
        .nodes = layout->nodes,
        .carriers = sparse_carriers(links, layout->ranks / layout->nodes),
        .rails = sparse_smaller(sparse_most_rails(choice), sparse_usual_rails(links)),
        .fewest_rails = sparse_fewest_rails(links),
        .stripe = choice->rails ? SMALLEST_FIXED_STRIPE : stripe,
        .message = message ? message : SIZE_MAX,
        .unit = unit,
        .all_pairs = sparse_links_complete(links)};
}

struct sparse_tuning sparse_tune(const struct sparse_problem *problem,
                                 const struct sparse_links *links, struct sparse_demand demand)
{
    struct search search = {problem, links, .demand = demand};
    struct sparse_tuning *best = &search.best;
    if (problem->layout->nodes == 1) {
        /* What goes up a tree and comes down again takes one lag. */
        best->schedule = sparse_fit(problem, demand, sparse_node_piece(problem, demand.unit),
                                    demand.node_copies, 1, &best->fits);
        return *best;
    }
    search.model = model_of(problem, links, demand.unit);
    search.model.vacant = demand.vacant;
    best->between.message = search.model.message;
    best->stripe = search.model.stripe;
    enum sparse_algorithm algorithm = problem->choice[SPARSE_INTER_NODE].algorithm;
    /* Blocks of unknown size may be large, and so get all the rails. */
    int most = search.model.rails;
    bool fixed = problem->choice[SPARSE_INTER_NODE].rails ||
                 (sparse_has_trait(problem->collective, SPARSE_UNSIZED) && demand.bytes);
    for (int rails = fixed ? most : 1; rails < 2 * most; rails *= 2) {
        search.model.rails = sparse_smaller(rails, most);
        if (algorithm == SPARSE_FASTEST)
            try_all(&search);
        else
            try_algorithm(&search, algorithm);
    }
    best->between.segment = best->schedule.segment;
    return *best;
}
