/* Writes rules in our format, so that reading them again gives the same rules. */
#include "rules/reader.h"

#include <inttypes.h>

enum { COLLECTIVES_COLUMNS = 15, LEVEL_COLUMNS = 11, SIZE_COLUMNS = 7, BYTES_COLUMNS = 11 };

const char *sparse_choice_name(const struct sparse_rules *rules, const struct sparse_choice *choice)
{
    return choice->algorithm == SPARSE_DELEGATE ? sparse_rules_component(rules, choice->component)
                                                : sparse_algorithms[choice->algorithm].name;
}

void sparse_list_choices(enum sparse_collective collective, enum sparse_level level, char *out,
                         size_t size)
{
    struct sparse_vocabulary choices = {.kind = "choice"};
    sparse_add_algorithms(&choices, SPARSE_BIT(collective), level);
    sparse_vocabulary_list(&choices, out, size);
}

static int print_amount(uint64_t amount, bool units, FILE *out)
{
    static const char *const suffixes[] = {"", "k", "m", "g"};
    int power = 0;
    for (; units && power < 3 && amount > 0 && amount % 1024 == 0; power++)
        amount /= 1024;
    return fprintf(out, "%" PRIu64 "%s", amount, suffixes[power]);
}

int sparse_range_print(struct sparse_range range, bool units, FILE *out)
{
    if (range.min == 0 && range.max == UINT64_MAX)
        return fprintf(out, "*");
    int width = print_amount(range.min, units, out);
    if (range.max == range.min)
        return width;
    width += fprintf(out, "-");
    return range.max == UINT64_MAX ? width : width + print_amount(range.max, units, out);
}

int sparse_collectives_print(uint32_t collectives, FILE *out)
{
    if (collectives == SPARSE_EVERY_COLLECTIVE)
        return fprintf(out, "*");
    int width = 0;
    for (int i = 0; i < SPARSE_COLLECTIVES; i++)
        if (collectives & SPARSE_BIT(i))
            width += fprintf(out, "%s%s", width ? "," : "", sparse_collectives[i].name);
    return width;
}

static void end_column(int used, int width, FILE *out)
{
    fprintf(out, "%*s ", used < width ? width - used : 0, "");
}

void sparse_options_print(const struct sparse_choice *choice, FILE *out)
{
    if (choice->pattern)
        fprintf(out, " pattern=%s", sparse_algorithms[choice->pattern].name);
    if (choice->fanin)
        fprintf(out, " fanin=%d", choice->fanin);
    if (choice->radix)
        fprintf(out, " radix=%d", choice->radix);
    if (choice->rails)
        fprintf(out, " rails=%d", choice->rails);
    if (choice->segment) {
        fputs(" segment=", out);
        print_amount(choice->segment, true, out);
    }
    if (choice->message) {
        fputs(" message=", out);
        print_amount(choice->message, true, out);
    }
    if (choice->one_segment)
        fputs(" pipeline=off", out);
    if (choice->fixed_order)
        fputs(" order=fixed", out);
}

void sparse_rules_print_network(const struct sparse_rules *rules, FILE *out)
{
    fputs("network ", out);
    sparse_network_print(&rules->network, out);
}

void sparse_rule_print(const struct sparse_rules *rules, const struct sparse_rule *rule, FILE *out)
{
    end_column(sparse_collectives_print(rule->collectives, out), COLLECTIVES_COLUMNS, out);
    end_column(fprintf(out, "%s", sparse_level_names[rule->level]), LEVEL_COLUMNS, out);
    end_column(sparse_range_print(rule->size, false, out), SIZE_COLUMNS, out);
    end_column(sparse_range_print(rule->bytes, true, out), BYTES_COLUMNS, out);

    const struct sparse_choice *choice = &rule->choice;
    fputs(sparse_choice_name(rules, choice), out);
    sparse_options_print(choice, out);
}
