#include "mca/values.h"

#include "rules/hash.h"
#include "rules/rules.h"
#include "rules/words.h"
#include "topology/overlay.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool read_boolean(const char *text, void *setting)
{
    return sparse_parse_boolean(text, setting);
}

static bool read_integer(const char *text, void *setting)
{
    char *end;
    long long value = strtoll(text, &end, 0);
    *(int *)setting = (int)value;
    return end != text && !*end && value >= INT_MIN && value <= INT_MAX;
}

static bool read_count(const char *text, void *setting)
{
    return read_integer(text, setting) && *(int *)setting >= 0;
}

static bool is_auto(const char *text)
{
    return sparse_word_is((struct sparse_word){.text = text, .length = strlen(text)}, "auto");
}

static bool read_count_or_auto(const char *text, void *setting)
{
    *(int *)setting = 0;
    return is_auto(text) || (read_integer(text, setting) && *(int *)setting > 0);
}

static bool read_network(const char *text, void *setting)
{
    *(struct sparse_network *)setting = (struct sparse_network){0};
    return is_auto(text) || sparse_network_parse(text, setting);
}

static bool read_size(const char *text, void *setting)
{
    uint64_t value = 0;
    bool right = sparse_parse_size(text, strlen(text), &value);
    *(size_t *)setting = value;
    return right;
}

static bool read_size_from_1k(const char *text, void *setting)
{
    return read_size(text, setting) && *(size_t *)setting >= 1 << 10;
}

/* Not by strtod, whose decimal point depends on the program's locale. */
static bool read_seconds(const char *text, void *setting)
{
    static const char digits[] = "0123456789";
    size_t whole = strspn(text, digits);
    const char *fraction = text + whole + (text[whole] == '.');
    size_t decimals = strspn(fraction, digits);
    uint64_t value = 0;
    for (size_t i = 0; i < whole + 9; i++)
        value = 10 * value + (i < whole              ? text[i] - '0'
                              : i - whole < decimals ? fraction[i - whole] - '0'
                                                     : 0);
    *(uint64_t *)setting = value;
    return whole + decimals > 0 && whole <= 9 && decimals <= 3 && !fraction[decimals];
}

static bool read_overlay(const char *text, void *setting)
{
    return (*(enum sparse_overlay *)setting = sparse_overlay_named(text)) < SPARSE_OVERLAYS;
}

static bool read_text(const char *text, void *setting)
{
    *(const char **)setting = *text ? text : NULL;
    return true;
}

const struct sparse_kind sparse_boolean = {read_boolean, sizeof(bool),
                                           "one of on, off, yes, no, true, false, 1, 0"};
const struct sparse_kind sparse_integer = {read_integer, sizeof(int), "an integer of 32 bits"};
const struct sparse_kind sparse_count = {read_count, sizeof(int), "a number from 0 to 2147483647"};
const struct sparse_kind sparse_size = {read_size, sizeof(size_t),
                                        "a size such as 65536, 512k, 64m or 1g"};
const struct sparse_kind sparse_size_from_1k = {
    read_size_from_1k, sizeof(size_t), "a size of 1k or more, such as 65536, 512k, 64m or 1g"};
const struct sparse_kind sparse_seconds = {
    read_seconds, sizeof(uint64_t), "a number of seconds such as 600 or 0.25, or 0 for never"};
const struct sparse_kind sparse_overlay_kind = {read_overlay, sizeof(enum sparse_overlay),
                                                "one of spread, circulant, ring_tree, mesh"};
const struct sparse_kind sparse_count_or_auto = {read_count_or_auto, sizeof(int),
                                                 "auto or a number from 1 to 2147483647"};
/* The eager limit is the transport's, whatever a name says. */
const struct sparse_kind sparse_network_kind = {
    read_network, offsetof(struct sparse_network, eager), "auto, " SPARSE_NETWORK_WANTED};
const struct sparse_kind sparse_text = {read_text, sizeof(const char *), "text"};

uint64_t sparse_value_digest(const struct sparse_kind *kind, const void *setting)
{
    if (kind != &sparse_text)
        return sparse_hash_bytes(SPARSE_HASH_SEED, setting, kind->bytes);
    const char *text = *(const char *const *)setting;
    return text ? sparse_hash_bytes(SPARSE_HASH_SEED, text, strlen(text)) : 0;
}
