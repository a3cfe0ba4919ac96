/* Divide and conquer over the sizes. A layer that spans a slab of sizes is a mere range of bytes
 * there, and is dealt with; the others go on to the slab's halves. A slab tells apart only the rows
 * of bytes that its own layers do, so its work is in proportion to their number. */
#include "tools/layers.h"

#include "tools/axis.h"
#include "tools/commands.h"

#include <stdlib.h>

struct item {
    struct sparse_intervals columns, rows; /* of sizes, and of bytes */
    struct sparse_layer *layer;
};

struct slab {
    struct sparse_intervals columns;
    struct item *items;
    uint32_t count, rows;
    struct sparse_showing *above; /* by row: of the layers that span the slab */
    struct sparse_showing *own;   /* by row: of its items */
};

static const struct sparse_showing nothing = {0, SPARSE_NO_LAYER};
static const struct sparse_showing ground = {SPARSE_GROUND, SPARSE_GROUND};

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* What shows in two regions together. */
static struct sparse_showing beside(struct sparse_showing a, struct sparse_showing b)
{
    return (struct sparse_showing){a.last > b.last ? a.last : b.last,
                                   least(a.first_marked, b.first_marked)};
}

/* What shows of two sets of layers, where one varies only by row and the other only by column. */
static struct sparse_showing upon(struct sparse_showing a, struct sparse_showing b)
{
    uint32_t last = least(a.last, b.last), marked = least(a.first_marked, b.first_marked);
    return (struct sparse_showing){last, marked <= last ? marked : SPARSE_NO_LAYER};
}

static struct sparse_showing *new_rows(size_t count, struct sparse_showing value)
{
    struct sparse_showing *rows = sparse_tool_resize(NULL, count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = value;
    return rows;
}

static bool spans(const struct item *item, const struct slab *slab)
{
    return item->columns.first <= slab->columns.first && item->columns.end >= slab->columns.end;
}

/* Gives each row the first layer that spans the slab there. `next` leads past the rows that have
 * one, as in union-find. */
static void paint(const struct slab *slab)
{
    uint32_t *next = sparse_tool_resize(NULL, slab->rows + 1, sizeof *next);
    for (uint32_t row = 0; row <= slab->rows; row++)
        next[row] = row;
    for (const struct item *item = slab->items; item < slab->items + slab->count; item++) {
        if (!spans(item, slab) || !item->layer->covers)
            continue;
        uint32_t index = item->layer->index;
        struct sparse_showing paint = {index, item->layer->marked ? index : SPARSE_NO_LAYER};
        for (uint32_t row = item->rows.first; row < item->rows.end;) {
            if (next[row] != row) {
                row = next[row] = next[next[row]];
                continue;
            }
            slab->own[row] = paint;
            slab->above[row] = upon(slab->above[row], paint);
            next[row] = row + 1;
        }
    }
    free(next);
}

/* Answers the items that span the slab, from a segment tree over the rows. */
static void answer(const struct slab *slab)
{
    struct sparse_showing *tree = new_rows(2 * (size_t)slab->rows, nothing);
    for (size_t row = 0; row < slab->rows; row++)
        tree[slab->rows + row] = upon(slab->above[row], slab->own[row]);
    for (size_t node = slab->rows - 1; node > 0; node--)
        tree[node] = beside(tree[2 * node], tree[2 * node + 1]);
    for (const struct item *item = slab->items; item < slab->items + slab->count; item++) {
        if (!spans(item, slab) || !item->layer->asks)
            continue;
        struct sparse_showing *showing = &item->layer->showing;
        uint32_t low = slab->rows + item->rows.first, high = slab->rows + item->rows.end;
        for (; low < high; low = (low + 1) / 2, high /= 2)
            *showing = beside(*showing, beside(tree[low], tree[high - 1]));
    }
    free(tree);
}

static void survey(const struct slab *slab);

/* Adds what the items that do not span the slab show in these columns to `showing`, by row. */
static void survey_half(const struct slab *slab, struct sparse_intervals columns,
                        struct sparse_showing *showing)
{
    struct slab half = {.columns = columns};
    half.items = sparse_tool_resize(NULL, slab->count, sizeof *half.items);
    uint32_t *merged = sparse_tool_resize(NULL, slab->rows + 1, sizeof *merged), last = 0;
    for (uint32_t row = 0; row < slab->rows; row++) {
        merged[row] = 0;
        last = slab->above[row].last > last ? slab->above[row].last : last;
    }
    for (const struct item *item = slab->items; item < slab->items + slab->count; item++) {
        if (spans(item, slab) || item->columns.first >= columns.end ||
            item->columns.end <= columns.first || (!item->layer->asks && item->layer->index > last))
            continue;
        half.items[half.count++] = *item;
        merged[item->rows.first] = merged[item->rows.end] = 1;
    }
    merged[0] = merged[slab->rows] = 1;
    for (uint32_t row = 0, starts = 0; row <= slab->rows; row++) {
        starts += merged[row];
        merged[row] = starts - 1;
    }
    half.rows = merged[slab->rows];
    for (struct item *item = half.items; item < half.items + half.count; item++)
        item->rows = (struct sparse_intervals){merged[item->rows.first], merged[item->rows.end]};
    half.above = new_rows(half.rows, nothing);
    half.own = new_rows(half.rows, ground);
    for (uint32_t row = 0; row < slab->rows; row++)
        half.above[merged[row]] = beside(half.above[merged[row]], slab->above[row]);

    survey(&half);
    for (uint32_t row = 0; row < slab->rows; row++)
        showing[row] = beside(showing[row], half.own[merged[row]]);
    free(half.items);
    free(half.above);
    free(half.own);
    free(merged);
}

static void survey(const struct slab *slab)
{
    bool divided = false;
    for (uint32_t i = 0; i < slab->count && !divided; i++)
        divided = !spans(&slab->items[i], slab);
    paint(slab);
    if (divided) {
        struct sparse_showing *halves = new_rows(slab->rows, nothing);
        uint32_t middle = (slab->columns.first + slab->columns.end) / 2;
        survey_half(slab, (struct sparse_intervals){slab->columns.first, middle}, halves);
        survey_half(slab, (struct sparse_intervals){middle, slab->columns.end}, halves);
        for (uint32_t row = 0; row < slab->rows; row++)
            slab->own[row] = upon(slab->own[row], halves[row]);
        free(halves);
    }
    answer(slab);
}

void sparse_layers_survey(struct sparse_layer *layers, size_t count)
{
    if (count == 0)
        return;
    struct sparse_axis sizes = sparse_axis_new(count), bytes = sparse_axis_new(count);
    for (size_t i = 0; i < count; i++) {
        sparse_axis_add(&sizes, layers[i].region.size);
        sparse_axis_add(&bytes, layers[i].region.bytes);
        layers[i].showing = nothing;
    }
    sparse_axis_sort(&sizes);
    sparse_axis_sort(&bytes);
    struct slab all = {
        .columns = {0, sizes.count},
        .items = sparse_tool_resize(NULL, count, sizeof *all.items),
        .count = count,
        .rows = bytes.count,
        .above = new_rows(bytes.count, ground),
        .own = new_rows(bytes.count, ground),
    };
    for (size_t i = 0; i < count; i++)
        all.items[i] = (struct item){sparse_axis_find(&sizes, layers[i].region.size),
                                     sparse_axis_find(&bytes, layers[i].region.bytes), &layers[i]};
    survey(&all);
    free(all.items);
    free(all.above);
    free(all.own);
    free(sizes.starts);
    free(bytes.starts);
}
