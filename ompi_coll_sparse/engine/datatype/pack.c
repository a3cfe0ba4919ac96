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

#define INLINE static inline __attribute__((always_inline))

/* A `width` other than 0 says that the bytes are from one to four times that. They are then copied
 * in four moves that may overlap, since a branch on irregular lengths would often be mispredicted.
 */
INLINE void copy_block(enum direction direction, size_t width, char *block, char *other,
                       size_t bytes)
{
    char *to = direction == UNPACKING ? block : other;
    const char *from = direction == UNPACKING ? other : block;
    memcpy(to, from, width ? width : bytes);
    if (width) {
        size_t last = bytes - width, second = sparse_min(width, last);
        memcpy(to + second, from + second, width);
        memcpy(to + last - second, from + last - second, width);
        memcpy(to + last, from + last, width);
    }
}

INLINE void copy_strided(struct walk *walk, char *block, ptrdiff_t stride, size_t bytes,
                         size_t count)
{
    enum direction direction = walk->direction;
    char *other = direction == MIRRORING ? sparse_displace(block, walk->to_mirror) : walk->packed;
    ptrdiff_t other_stride = direction == MIRRORING ? stride : (ptrdiff_t)bytes;
    bool on_device = walk->on_device;
    walk->packed = sparse_displace(walk->packed, (ptrdiff_t)(count * bytes));
    walk->left -= count * bytes;
    for (; count > 0; count--) {
        if (!on_device)
            copy_block(direction, 0, block, other, bytes);
        else if (walk->status == OMPI_SUCCESS)
            walk->status = sparse_device_copy(block, other, bytes, direction == UNPACKING);
        block = sparse_displace(block, stride);
        other = sparse_displace(other, other_stride);
    }
}

/* Tuning constant: for more blocks than this, it pays to pick a loop for their size. */
enum { FEW_BLOCKS = 2 };

static void copy_blocks(struct walk *walk, char *block, ptrdiff_t stride, size_t bytes,
                        size_t count)
{
    switch (count > FEW_BLOCKS ? bytes : 0) {
#define OF_SIZE(constant)                                                                          \
    case constant:                                                                                 \
        copy_strided(walk, block, stride, constant, count);                                        \
        break
        OF_SIZE(1);
        OF_SIZE(2);
        OF_SIZE(4);
        OF_SIZE(8);
        OF_SIZE(12);
        OF_SIZE(16);
    default:
        copy_strided(walk, block, stride, bytes, count);
    }
}

/* The inner loop of an irregular type, whose entries have one short block, or two that happen to be
 * equally long. Returns the first entry that it has not copied. */
INLINE const dt_elem_desc_t *copy_short(struct walk *walk, enum direction direction, size_t width,
                                        struct sparse_body entries, char *base)
{
    char *packed = walk->packed;
    size_t left = walk->left;
    ptrdiff_t to_mirror = walk->to_mirror;
    const dt_elem_desc_t *entry = entries.first;
    for (; entry < entries.end && !sparse_is_loop(entry); entry++) {
        size_t bytes = sparse_turn_bytes(entry), last = sparse_turns(entry) - 1;
        if (last > 1 || bytes - width > 3 * width || 2 * bytes > left)
            break;
        char *one = sparse_displace(base, entry->elem.disp);
        char *two = sparse_displace(one, (ptrdiff_t)last * entry->elem.extent); /* or one again */
        bool mirroring = direction == MIRRORING;
        copy_block(direction, width, one, mirroring ? sparse_displace(one, to_mirror) : packed,
                   bytes);
        packed = sparse_displace(packed, (ptrdiff_t)(last * bytes));
        copy_block(direction, width, two, mirroring ? sparse_displace(two, to_mirror) : packed,
                   bytes);
        packed = sparse_displace(packed, (ptrdiff_t)bytes);
        left -= (last + 1) * bytes;
    }
    walk->packed = packed;
    walk->left = left;
    return entry;
}

INLINE const dt_elem_desc_t *copy_short_of_width(struct walk *walk, size_t width,
                                                 struct sparse_body entries, char *base)
{
    return walk->direction == PACKING     ? copy_short(walk, PACKING, width, entries, base)
           : walk->direction == UNPACKING ? copy_short(walk, UNPACKING, width, entries, base)
                                          : copy_short(walk, MIRRORING, width, entries, base);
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
    for (const dt_elem_desc_t *next; entry < body.end && walk->left; entry = next, offset = 0) {
        struct repeat turns = {base, 0, sparse_turn_bytes(entry), sparse_turns(entry)};
        if (offset == 0 && !walk->on_device && turns.bytes <= 4 * sizeof(uint64_t)) {
            struct sparse_body rest = {entry, body.end};
            next = turns.bytes < sizeof(uint64_t)
                       ? copy_short_of_width(walk, sizeof(uint32_t), rest, base)
                       : copy_short_of_width(walk, sizeof(uint64_t), rest, base);
            if (next != entry)
                continue;
        }
        next = sparse_next_entry(entry);
        if (turns.bytes == 0)
            continue;
        if (sparse_is_loop(entry)) {
            turns.stride = entry->loop.extent;
            walk_loop(walk, sparse_loop_body(entry), turns, offset);
            continue;
        }
        turns.first = sparse_displace(base, entry->elem.disp);
        turns.stride = entry->elem.extent;
        if (offset == 0 && turns.count * turns.bytes <= walk->left) /* needs no division */
            copy_blocks(walk, turns.first, turns.stride, turns.bytes, turns.count);
        else
            walk_blocks(walk, turns, offset);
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
