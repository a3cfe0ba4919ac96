#include "plan/builder/pipeline.h"

#include "plan/builder/repeat.h"

#include <string.h>

struct pipeline {
    struct sparse_builder *builder;
    struct sparse_segment *segments;      /* by bank */
    uint32_t tickets_after[SPARSE_BANKS]; /* the last round of the bank's segment */
    size_t round_start;                   /* in the plan's steps */
};

static void wait_for(const struct pipeline *pipeline, uint32_t ticket, uint32_t count)
{
    struct sparse_builder *builder = pipeline->builder;
    struct sparse_plan *plan = builder->plan;
    struct sparse_step *last =
        plan->step_count > pipeline->round_start ? &plan->steps[plan->step_count - 1] : NULL;
    struct sparse_step wait = sparse_step(SPARSE_WAIT, 0);
    wait.first = builder->started.tickets - ticket;
    wait.count = count;
    if (last && last->kind == SPARSE_WAIT && last->first - last->count == wait.first)
        last->count += count;
    else
        sparse_append(builder, wait);
}

static void wait_until(const struct pipeline *pipeline, uint32_t ticket)
{
    struct sparse_builder *builder = pipeline->builder;
    if ((int32_t)(ticket - builder->started.waited) > 0) {
        wait_for(pipeline, builder->started.waited, ticket - builder->started.waited);
        builder->started.waited = ticket;
    }
}

static void drain(struct sparse_builder *builder)
{
    if (builder->started.published)
        sparse_append(builder, sparse_step(SPARSE_DRAIN, 0));
    builder->started.published = false;
}

/* Moves the steps of one lag into the plan, where transfers get their tickets. */
static void append_lag(const struct pipeline *pipeline, struct sparse_segment *segment, int lag)
{
    struct sparse_builder *builder = pipeline->builder;
    for (size_t i = lag ? segment->lag_ends[lag - 1] : 0; i < segment->lag_ends[lag]; i++) {
        struct sparse_step *step = &segment->steps[i];
        if (step->kind == SPARSE_WAIT && step->count)
            wait_for(pipeline, segment->steps[step->first].first, 1);
        else if (step->kind == SPARSE_WAIT)
            wait_until(pipeline, builder->started.tickets);
        else if (step->kind == SPARSE_DRAIN)
            drain(builder);
        else
            sparse_append(builder, *step);
        if (step->kind == SPARSE_SEND || step->kind == SPARSE_RECEIVE)
            step->first = builder->started.tickets++;
        builder->started.published = builder->started.published || step->kind == SPARSE_PUBLISH;
    }
}

/* Waits for the segment that had this bank, which also bounds the transfers under way. */
static void open_segment(struct pipeline *pipeline, int bank)
{
    struct sparse_builder *builder = pipeline->builder;
    struct sparse_segment *segment = builder->segment = &pipeline->segments[bank];
    wait_until(pipeline, pipeline->tickets_after[bank]);
    if (segment->most_scratch)
        drain(builder);
    segment->count = segment->scratch = segment->most_scratch = 0;
    segment->bank = SPARSE_BANK + bank;
    builder->lag = 0;
    builder->landing_bytes = 0;
}

static void close_segment(struct sparse_builder *builder)
{
    struct sparse_segment *segment = builder->segment;
    for (int lag = builder->lag; lag <= builder->most_lag; lag++)
        segment->lag_ends[lag] = segment->count;
    if (segment->most_scratch) {
        struct sparse_step reserve = sparse_step(SPARSE_RESERVE, segment->most_scratch);
        reserve.target = sparse_ref(segment->bank, 0);
        sparse_append(builder, reserve);
    }
    sparse_arena_clear(&builder->temporary);
    builder->segment = NULL;
}

void sparse_pipeline(struct sparse_builder *builder, struct sparse_schedule schedule,
                     size_t segments, void (*plan_segment)(void *context, size_t index),
                     void *context)
{
    size_t banks = sparse_max(schedule.banks, 1), lags = schedule.lags;
    struct pipeline pipeline = {
        builder, sparse_keep(builder, sparse_min(banks, segments), sizeof *pipeline.segments),
        .round_start = builder->plan->step_count};
    wait_until(&pipeline, builder->started.tickets);
    drain(builder);
    for (size_t bank = 0; bank < banks; bank++)
        pipeline.tickets_after[bank] = builder->started.tickets;
    builder->most_lag = schedule.lags;
    builder->next_segment = 0;
    builder->plan->segments = sparse_max(builder->plan->segments, segments);
    /* Headers must all arrive, even in a sample. */
    if (builder->problem->most_segments && !builder->scratch_lasts)
        segments = sparse_min(segments, builder->problem->most_segments);

    struct sparse_loop loop = {.end = builder->plan->step_count};
    for (size_t round = 0, latest = 0; round < segments + lags; round++) {
        if (round > latest + lags && builder->next_segment > round) {
            round = sparse_min(builder->next_segment, segments + lags);
            for (size_t bank = 0; bank < sparse_min(banks, segments); bank++)
                memset(pipeline.segments[bank].lag_ends, 0, sizeof pipeline.segments->lag_ends);
        }
        pipeline.round_start = builder->plan->step_count;
        if (round < segments) {
            open_segment(&pipeline, (int)(round % banks));
            if (round >= builder->next_segment)
                plan_segment(context, latest = round);
            close_segment(builder);
        }
        for (size_t lag = 0; lag <= lags && lag <= round; lag++)
            if (round - lag < segments)
                append_lag(&pipeline, &pipeline.segments[(round - lag) % banks], (int)lag);
        if (round >= lags)
            pipeline.tickets_after[(round - lags) % banks] = builder->started.tickets;
        if (round % banks == banks - 1)
            sparse_roll_up(builder, &loop);
    }
}
