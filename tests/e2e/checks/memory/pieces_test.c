/* The memory checks on the pieces of a pool: a program's own, PyTorch's and XLA's. */
#include "pools.h"

#define IN_PIECE "stores_in_the_middle_piece"

static void assert_overruns_middle(struct run r, const char *side, const char *bytes) {
    json_t *error = only_error(r);
    ASSERT_AT(error, "kind", "overrun");
    ASSERT_AT(error, "side", side);
    ASSERT_AT(error, "bytes", bytes);
    ASSERT_AT(error, "pointers.0.size", "1000");
    ASSERT_AT(error, "pointers.0.memory", "pooled");
    assert_points_at(error, "launches.0.stack", IN_PIECE);
    ASSERT_HAS(at(error, "related.0.stack"), "get_middle");
}

Test(pieces, have_zones_at_their_exact_edges) {
    EACH(pool, DECLARED, PYTORCH, XLA) {
        assert_clean(in_pool(*pool, IN_PIECE, "LAST=999"));
        assert_overruns_middle(in_pool(*pool, IN_PIECE, "LAST=1000"), "after", "1");
        assert_overruns_middle(in_pool(*pool, IN_PIECE, "FIRST=-400 LAST=-397"), "before", "400");
        assert_overruns_middle(in_pool(*pool, IN_PIECE, "FIRST=-1 IS_FIRST=1"), "before", "1");
        ASSERT_TIMES(at(in_pool(*pool, IN_PIECE, "").summary, "coverage"), "memory pool", 0);
    }
}

Test(pieces, an_overrun_is_found_though_the_memory_is_given_out_again) {
    EACH(pool, DECLARED, PYTORCH, XLA) {
        EACH(life, "", "SURVIVES=1") {
            EACH(end, "REUSE=1", "REUSE=2", "REUSE=2 NO_WAIT=1", "NO_WAIT=1") {
                char variables[64];
                snprintf(variables, sizeof variables, "%s %s LAST=1003", *life, *end);
                struct run r = in_pool(*pool, IN_PIECE, variables);
                assert_overruns_middle(r, "after", "4");
                ASSERT_AT(only_error(r), "certain", "true");
                snprintf(variables, sizeof variables, "%s %s LAST=999", *life, *end);
                assert_clean(in_pool(*pool, IN_PIECE, variables));
            }
        }
    }
}

Test(pieces, a_write_through_the_neighbour_is_one_finding) {
    EACH(reuse, "LAST=2499", "LAST=2499 REUSE=1 OTHERS=1")
    assert_overruns_middle(in_pool(PYTORCH, IN_PIECE, *reuse), "after", "1048");
}

Test(pieces, the_users_kernel_and_its_piece_come_before_the_frameworks) {
    struct run r = in_pool(PYTORCH, IN_PIECE, "OTHERS=1 FIRST=-800 LAST=-797");
    assert_overruns_middle(r, "before", "800");
    ASSERT_AT(only_error(r), "certain", "false");
    ASSERT_HAS(r.err, "reaches 800 bytes before the start of the 1000-byte tensor made at");
    ASSERT_TIMES(r.err, "another allocation", 0);
    r = in_pool(PYTORCH, IN_PIECE, "OTHERS=2 LAST=1000 REUSE=1 CUDACHECK_SYNC=1");
    assert_blames_store(only_error(r), "overrun", IN_PIECE);
}

Test(pieces, a_busy_pool_stays_clean_and_its_one_bad_launch_is_named) {
    EACH(pool, DECLARED, PYTORCH, XLA) {
        EACH(how, "", "LAGS=1", "ON_STREAM=1 CUDACHECK_BLAME=history", "CUDACHECK_BLAME=marks") {
            char variables[64];
            assert_clean(in_pool(*pool, "churns_pieces", *how));
            snprintf(variables, sizeof variables, "%s BAD_TURN=4090", *how);
            json_t *error = only_error(in_pool(*pool, "churns_pieces", variables));
            assert_points_at(error, "launches.0.stack", "churns_pieces");
            ASSERT_AT(error, "bytes", "1");
        }
    }
}

Test(pieces, the_pool_reuses_memory_and_counts_it_as_without_us) {
    struct run native = run("PROFILE=1 " PYTORCH, "reuses_in_the_same_order");
    ASSERT_HAS(native.out, "-512 4096\n4096 4608\n4096 4096\n");
    cr_assert_str_eq(in_pool(PYTORCH, "reuses_in_the_same_order", "PROFILE=1").out, native.out);
}

Test(pieces, a_write_to_a_freed_one_names_both_lines) {
    EACH(pool, DECLARED, PYTORCH, XLA) {
        assert_clean(in_pool(*pool, "stores_in_a_freed_piece", "LAST=7"));
        json_t *error = only_error(in_pool(*pool, "stores_in_a_freed_piece", "LAST=15"));
        assert_blames_store(error, "use-after-free", "stores_in_a_freed_piece");
        ASSERT_AT(error, "bytes", "8");
        ASSERT_HAS(at(error, "related.0.stack"), "get_middle");
        ASSERT_AT(error, "related.1.role", "freed");
        ASSERT_HAS(at(error, "related.1.stack"), "stores_in_a_freed_piece");
    }
}

Test(pieces, uninit_fills_memory_that_is_given_out_again) {
    EACH(pool, DECLARED, PYTORCH) {
        EACH(checks, "", "CUDACHECK_CHECKS=uninit") {
            json_t *error = only_error(in_pool(*pool, "copies_an_unwritten_piece", *checks));
            ASSERT_AT(error, "kind", "uninitialized");
            ASSERT_AT(error, "bytes", "1000");
            ASSERT_HAS(at(error, "related.0.stack"), "get_middle");
        }
        assert_clean(in_pool(*pool, "copies_an_unwritten_piece", "WRITES=1"));
    }
}

Test(pieces, a_memset_past_the_end_goes_ahead_and_is_the_one_to_blame) {
    assert_clean(in_pool(PYTORCH, "sets_past_a_piece", "COUNT=1000"));
    struct run r = in_pool(PYTORCH, "sets_past_a_piece", "COUNT=4000");
    cr_assert_str_eq(r.out, "0\n0\n");
    ASSERT_HAS(r.err, "error: cudaMemset wrote out of bounds");
    ASSERT_AT(only_error(r), "bytes", "3000");
    assert_points_at(only_error(r), "stack", "sets_past_a_piece");
    ASSERT_AT(only_error(in_pool(PYTORCH, "sets_past_a_piece", "COUNT=100 FIRST=-8")), "side", "before");
    ASSERT_AT(only_error(in_pool(PYTORCH, "sets_past_a_piece", "COUNT=100 FIRST=1000")), "bytes", "100");
    ASSERT_AT(only_error(in_pool(PYTORCH, "sets_past_a_piece", "COUNT=100 FREES=1")), "kind", "use-after-free");
    assert_clean(in_pool(DECLARED, "sets_past_a_piece", "COUNT=100 FREES=1"));
}

Test(pieces, pytorchs_graph_checks_its_own_at_each_launch) {
    assert_clean(in_pool(PYTORCH, "replays_pieces", "LAST=999"));
    struct run r = in_pool(PYTORCH, "replays_pieces", "LAST=1001");
    cr_assert_str_eq(r.out, "0\n0\n0\n0\n");
    ASSERT_AT(only_error(r), "bytes", "2");
    ASSERT_HAS(at(only_error(r), "related.0.stack"), "get_middle");
    ASSERT_TIMES(r.err, "cudacheck_upkeep", 0);
    ASSERT_AT(only_error(in_pool(PYTORCH, "replays_pieces", "EXCESS=3")), "pointers.0.size", "3000");
}

Test(pieces, other_graphs_get_no_nodes_and_the_summary_says_so) {
    struct run r = in_pool(DECLARED, "replays_pieces", "LAST=1001");
    assert_clean(r);
    ASSERT_HAS(at(r.summary, "coverage"), "allocated during a capture");
}

Test(pieces, a_fault_gives_the_pieces_line_or_none) {
    ASSERT_HAS(at(only_error(in_pool(PYTORCH, "faults_on_a_piece", "")), "related"), "get_middle");
    struct run r = in_pool(PYTORCH, "faults_on_a_piece", "CUDACHECK_CHECKS=none");
    ASSERT_TIMES(at(only_error(r), "related"), "get_middle", 0);
    ASSERT_HAS(r.err, "a pool's segment of 4194304 bytes");
    ASSERT_HAS(in_pool(DECLARED, "runs_out_beside_a_pool", "").err, "by which a pool grew at");
}

Test(pieces, end_with_their_context) {
    EACH(pool, DECLARED, PYTORCH, XLA) assert_clean(in_pool(*pool, "resets_with_live_pieces", ""));
}
