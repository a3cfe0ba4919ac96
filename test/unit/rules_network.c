/* The figures of a network: as text, and as a line of a rules file. */
#include "rules_support.h"

static bool near(double value, double wanted)
{
    return value > wanted * (1 - 1e-12) && value < wanted * (1 + 1e-12);
}

static void figures_have_their_values(void)
{
    struct sparse_network network = {0};
    REQUIRE(sparse_network_parse("cloud", &network), "cloud");
    REQUIRE(near(network.latency, 25e-6) && near(network.overhead, 3e-6) &&
                near(network.bandwidth, 25e9 / 8) && near(network.connection, 5e9 / 8) &&
                network.eager > 0,
            "cloud");
    REQUIRE(sparse_network_parse("connection=2500Mbit,latency=.5ms", &network), "two figures");
    REQUIRE(near(network.latency, 5e-4) && near(network.overhead, 3e-6) &&
                near(network.bandwidth, 25e9 / 8) && near(network.connection, 2.5e9 / 8),
            "the others stay");
    REQUIRE(sparse_network_parse("fabric,overhead=1ns,bandwidth=100tbit", &network), "both");
    REQUIRE(near(network.latency, sparse_fabric_network.latency) && near(network.overhead, 1e-9) &&
                near(network.bandwidth, 1e14 / 8) && network.eager == 0,
            "a name, then figures");
}

static void wrong_text_changes_nothing(void)
{
    static const char *const bad[] = {"",
                                      "auto",
                                      "clouds",
                                      "cloud,",
                                      "cloud,fabric",
                                      "latency=1us,cloud",
                                      ",latency=1us",
                                      "latency",
                                      "latency=",
                                      "latency=20",
                                      "latency=us",
                                      "latency=.us",
                                      "latency=0us",
                                      "latency=-1us",
                                      "latency=0.9ns",
                                      "latency=1.1s",
                                      "latency=1e3us",
                                      "latency=nanus",
                                      "latency=20gbit",
                                      "latency=1us,latency=2us",
                                      "latency=1us,,overhead=1us",
                                      "latency=1usx",
                                      "cloud,bandwidth=0gbit",
                                      "bandwidth=10g",
                                      "bandwidth=0.5mbit",
                                      "connection=101tbit",
                                      "connection=99999999999999999999999999gbit",
                                      "jitter=1us"};
    for (size_t i = 0; i < COUNT(bad); i++) {
        struct sparse_network network = {0};
        REQUIRE(!sparse_network_parse(bad[i], &network), "%s", bad[i]);
        REQUIRE(network.latency == 0 && network.bandwidth == 0 && network.eager == 0, "%s", bad[i]);
    }
}

static void lines_are_printed_and_hashed(void)
{
    static const char *const lines[] = {"",
                                        "network ethernet\n",
                                        "network cloud\n",
                                        "network fabric\n",
                                        "network latency=1.001ns\n",
                                        "network overhead=1.001ns\n",
                                        "network latency=1s,connection=12.05gbit\n"};
    uint64_t hashes[COUNT(lines)];
    for (size_t i = 0; i < COUNT(lines); i++) {
        struct sparse_rules *rules = parse(lines[i]);
        char *text = printed(rules);
        REQUIRE(strcmp(text, lines[i]) == 0, "%s", text);
        hashes[i] = sparse_rules_hash(rules);
        for (size_t j = 0; j < i; j++)
            REQUIRE(hashes[i] != hashes[j], "%s", lines[i]);
        free(text);
        sparse_rules_free(rules);
    }
    require_same("* global * * flat\nNetwork Latency = 0.02ms  overhead=3000ns, bandwidth=10gbit "
                 "connection=10000mbit # ours",
                 "network ethernet; * global * * flat");
}

static void wrong_lines_leave_no_network(void)
{
    static const char *const cases[][2] = {
        {"network cloud\nnetwork cloud", "site.rules:2:1: the network is given twice"},
        {"network", "site.rules:1:8: the network is not ethernet, cloud, fabric, or figures"},
        {"network latency=2 0us", "site.rules:1:9: the network is not"},
        {"network cloud; netwrok cloud", "did you mean \"network\"?"}};
    struct sparse_rules *rules = new_rules();
    struct sparse_error error;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *text = cases[i][0];
        REQUIRE(!sparse_rules_add_text(rules, "site.rules", text, strlen(text), &error), "%s",
                text);
        REQUIRE(strstr(error.message, cases[i][1]), "%s", error.message);
        require_meaning(rules, "");
    }
    sparse_rules_free(rules);
}

int main(void)
{
    figures_have_their_values();
    wrong_text_changes_nothing();
    lines_are_printed_and_hashed();
    wrong_lines_leave_no_network();
    return 0;
}
