/* Follows the description that Open MPI has made of the type. Its convertor would do the same, but
 * cannot start or stop just anywhere: it seeks from the type's start, loses its place inside loops,
 * packs only whole basic elements, and on 5.0 rounds some strides when it resumes. */
#include "engine/datatype/pack.h"

#include "plan/step.h"

enum direction {
    PACKING,
    UNPACKING,
    MIRRORING, /* to the same places of another array */
};

struct walk {
    struct sparse_indexes *indexes;
    enum direction direction;
    char *packed;
    ptrdiff_t to_mirror; /* from the array to the other one */
    size_t left;         /* bytes to copy */
    bool on_device;
    int status;
};

/* Copies the first and the last `width` bytes, which may overlap. */
static inline void copy_ends(char *to, const char *from, size_t bytes, size_t width)
{
    memcpy(to, from, width);
    memcpy(to + bytes - width, from + bytes - width, width);
}

/* Most blocks of an irregular type are so short that a call would cost more than the copy. */
static inline void copy_block(char *to, const char *from, size_t bytes)
{
    if (bytes - 8 <= 24) {
        size_t second = sparse_min(8, bytes - 8), third = sparse_min(16, bytes - 8);
        copy_ends(to, from, bytes, 8);
        memcpy(to + second, from + second, 8);
        memcpy(to + third, from + third, 8);
    } else if (bytes - 4 < 4) {
        copy_ends(to, from, bytes, 4);
    } else {
        memcpy(to, from, bytes);
    }
}

static inline __attribute__((always_inline)) void
copy_strided(struct walk *walk, enum direction direction, bool on_device, char *block,
             ptrdiff_t stride, size_t bytes, size_t count)
{
    char *packed = walk->packed;
    ptrdiff_t to_mirror = walk->to_mirror;
    walk->left -= count * bytes;
    for (; count > 0; count--, block = sparse_displace(block, stride)) {
        char *other = direction == MIRRORING ? sparse_displace(block, to_mirror) : packed;
        char *to = direction == UNPACKING ? block : other;
        char *from = direction == UNPACKING ? other : block;
        if (!on_device)
            copy_block(to, from, bytes);
        else if (walk->status == OMPI_SUCCESS)
            walk->status = sparse_device_copy(to, from, bytes, direction == UNPACKING);
        packed = sparse_displace(packed, (ptrdiff_t)bytes);
    }
    walk->packed = packed;
}

static void copy_blocks(struct walk *walk, char *block, ptrdiff_t stride, size_t bytes,
                        size_t count)
{
    switch (walk->on_device ? 0 : bytes) {
#define OF_SIZE(constant)                                                                          \
    case constant:                                                                                 \
        copy_strided(walk, walk->direction, false, block, stride, constant, count);                \
        break
        OF_SIZE(1);
        OF_SIZE(2);
        OF_SIZE(4);
        OF_SIZE(8);
        OF_SIZE(16);
    default:
        copy_strided(walk, walk->direction, walk->on_device, block, stride, bytes, count);
    }
}

/* Tuning constant: for more blocks than this, it pays to pick a loop for their size. */
enum { FEW_BLOCKS = 8 };

/* The inner loop of an irregular type, on the host. Copies whole entries of a few blocks, and
 * returns the first that is none. */
static inline __attribute__((always_inline)) const dt_elem_desc_t *
copy_entries(struct walk *walk, enum direction direction, struct sparse_body entries, char *base)
{
    struct walk own = *walk; /* in registers, which the copies cannot alias */
    const dt_elem_desc_t *entry = entries.first;
    for (; entry < entries.end && !sparse_is_loop(entry); entry++) {
        size_t bytes = sparse_turn_bytes(entry), count = sparse_turns(entry);
        if (count > FEW_BLOCKS || count * bytes > own.left)
            break;
        copy_strided(&own, direction, false, sparse_displace(base, entry->elem.disp),
                     entry->elem.extent, bytes, count);
    }
    walk->packed = own.packed;
    walk->left = own.left;
    return entry;
}

/* Equal blocks at equal distances, or equal turns of a loop. */
struct repeat {
    char *first;
    ptrdiff_t stride;
    size_t bytes, count;
};

static char *nth(struct repeat repeat, size_t index)
{
    return sparse_displace(repeat.first, (ptrdiff_t)index * repeat.stride);
}

/* Each of the next three starts `offset` bytes in, and ends at its own end or the walk's. */
static void walk_blocks(struct walk *walk, struct repeat blocks, size_t offset)
{
    size_t next = offset / blocks.bytes, inside = offset % blocks.bytes;
    if (inside)
        copy_blocks(walk, sparse_displace(nth(blocks, next++), (ptrdiff_t)inside), 0,
                    sparse_min(blocks.bytes - inside, walk->left), 1);
    size_t whole = sparse_min(blocks.count - next, walk->left / blocks.bytes);
    copy_blocks(walk, nth(blocks, next), blocks.stride, blocks.bytes, whole);
    if (walk->left && next + whole < blocks.count)
        copy_blocks(walk, nth(blocks, next + whole), 0, walk->left, 1);
}

static void walk_loop(struct walk *walk, struct sparse_body body, struct repeat turns,
                      size_t offset);

static void walk_body(struct walk *walk, struct sparse_body body, char *base, size_t offset)
{
    const dt_elem_desc_t *entry =
        offset ? sparse_find_entry(walk->indexes, body, &offset) : body.first;
    for (; entry < body.end && walk->left; entry = sparse_next_entry(entry), offset = 0) {
        if (offset == 0 && !walk->on_device) {
            struct sparse_body rest = {entry, body.end};
            entry = walk->direction == PACKING     ? copy_entries(walk, PACKING, rest, base)
                    : walk->direction == UNPACKING ? copy_entries(walk, UNPACKING, rest, base)
                                                   : copy_entries(walk, MIRRORING, rest, base);
            if (entry == body.end)
                return;
        }
        struct repeat turns = {base, 0, sparse_turn_bytes(entry), sparse_turns(entry)};
        if (turns.bytes == 0)
            continue;
        if (sparse_is_loop(entry)) {
            turns.stride = entry->loop.extent;
            walk_loop(walk, sparse_loop_body(entry), turns, offset);
        } else {
            turns.first = sparse_displace(base, entry->elem.disp);
            turns.stride = entry->elem.extent;
            walk_blocks(walk, turns, offset);
        }
    }
}

static void walk_loop(struct walk *walk, struct sparse_body body, struct repeat turns,
                      size_t offset)
{
    size_t turn = offset ? offset / turns.bytes : 0;
    for (offset -= turn * turns.bytes; turn < turns.count && walk->left; turn++, offset = 0)
        walk_body(walk, body, nth(turns, turn), offset);
}

static int walk_array(struct walk walk, struct sparse_spot spot)
{
    const opal_datatype_t *type = &spot.type->super;
    if (walk.left == 0)
        return OMPI_SUCCESS;
    struct repeat elements = {spot.array, sparse_extent(spot.type), type->size, SIZE_MAX};
    if (!(type->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS)) {
        walk_loop(&walk, sparse_type_body(type), elements, spot.offset);
        return walk.status;
    }
    elements.first = sparse_displace(spot.array, type->true_lb);
    if (sparse_is_contiguous(spot.type))
        copy_blocks(&walk, sparse_displace(elements.first, (ptrdiff_t)spot.offset), 0, walk.left,
                    1);
    else
        walk_blocks(&walk, elements, spot.offset);
    return walk.status;
}

static bool on_device(struct sparse_spot spot)
{
    return sparse_on_device(sparse_displace(spot.array, spot.type->super.true_lb));
}

int sparse_spot_copy(struct sparse_indexes *indexes, struct sparse_spot spot, bool writing,
                     char *packed, size_t bytes)
{
    return walk_array((struct walk){.indexes = indexes,
                                    .direction = writing ? UNPACKING : PACKING,
                                    .packed = packed,
                                    .left = bytes,
                                    .on_device = on_device(spot)},
                      spot);
}

bool sparse_spot_mirror(struct sparse_indexes *indexes, struct sparse_spot target,
                        struct sparse_spot source, size_t bytes)
{
    char *to = sparse_spot_pointer(target, bytes), *from = sparse_spot_pointer(source, bytes);
    if (to && from) { /* and they may overlap */
        memmove(to, from, bytes);
        return true;
    }
    size_t size = source.type->super.size;
    if (target.type != source.type || target.offset % size != source.offset % size ||
        on_device(target) || on_device(source))
        return false;
    ptrdiff_t elements = (ptrdiff_t)(target.offset / size - source.offset / size);
    ptrdiff_t distance = (ptrdiff_t)((uintptr_t)target.array - (uintptr_t)source.array) +
                         elements * sparse_extent(source.type);
    walk_array(
        (struct walk){
            .indexes = indexes, .direction = MIRRORING, .to_mirror = distance, .left = bytes},
        source);
    return true;
}

int sparse_array_copy(char *array, ompi_datatype_t *type, bool writing, char *packed, size_t bytes)
{
    /* From the start, there is nothing to look up. */
    return sparse_spot_copy(NULL, (struct sparse_spot){array, type, 0, bytes}, writing, packed,
                            bytes);
}

size_t sparse_array_room(const ompi_datatype_t *type, size_t count, ptrdiff_t *start)
{
    enum { ALIGNMENT = 64 };
    /* An op may assign whole structs, padding and all. The extent may be negative. */
    const opal_datatype_t *t = &type->super;
    ptrdiff_t reach = ((ptrdiff_t)count - 1) * sparse_extent(type);
    ptrdiff_t low = (t->lb < t->true_lb ? t->lb : t->true_lb) + (reach < 0 ? reach : 0);
    ptrdiff_t high = (t->ub > t->true_ub ? t->ub : t->true_ub) + (reach > 0 ? reach : 0);
    *start = -(low & -ALIGNMENT);
    return (high + *start + ALIGNMENT - 1) & -ALIGNMENT;
}
