/* The check `redzones`, and what `guards` has in common with it. */
#include "overruns.h"

Test(redzones, a_write_is_given_its_allocation_its_side_and_its_distance) {
    const char *const cases[][4] = {
        {"SIZE=1000 FIRST=0 LAST=1095", "after", "96", "96 bytes past the end of the 1000-byte allocation"},
        {"SIZE=1000 FIRST=1000 LAST=1000", "after", "1", "reaches 1 byte past"},
        {"SIZE=1000 FIRST=-4 LAST=10", "before", "4", "4 bytes before the start of the 1000-byte allocation"},
        {"SIZE=1536 FIRST=2300 LAST=2303", "after", "768", "of the 1536-byte allocation"},
        {"SIZE=1536 FIRST=0 LAST=3599", "after", "2064", "of the 1536-byte allocation"},
        {"SIZE=1536 FIRST=0 LAST=9999", "after", "2560", "at least 2560 bytes"},
        {"SIZE=1536 FIRST=-700 LAST=0", "before", "700", "of the 1536-byte allocation"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_t *error = only_error(run("%s " ZONES MIDDLE, cases[i][0]));
        assert_blames_store(error, "overrun", MIDDLE);
        ASSERT_AT(error, "side", cases[i][1]);
        ASSERT_AT(error, "bytes", cases[i][2]);
        ASSERT_HAS(at(error, "message"), cases[i][3]);
        assert_points_at(error, "related.0.stack", "new_block");
    }
    ASSERT_SILENT(run("LAST=1023 " ZONES MIDDLE));
    ASSERT_SILENT(run("LAST=1024 checked $T/static-13 " MIDDLE));
}

Test(redzones, a_write_that_touches_no_edge_gets_both_readings) {
    json_t *error = only_error(run("FIRST=1800 LAST=1803 " ZONES MIDDLE));
    ASSERT_AT(error, "likelihood", "likely");
    ASSERT_HAS(at(error, "message"), "780 bytes past the end");
    ASSERT_HAS(at(error, "message"), "248 bytes before the start");
    ASSERT_AT(only_error(run("LAST=1024 " ZONES MIDDLE)), "likelihood", "none");
    error = only_error(run(ZONES "jumps_into_a_freed_block"));
    ASSERT_AT(error, "kind", "overrun");
    ASSERT_HAS(at(error, "message"), "which was freed");
    ASSERT_AT(run("FIRST=-1 LAST=1024 " ZONES MIDDLE).summary, "errors", "2");
}

Test(redzones, a_copy_that_outlives_its_allocation_makes_no_kernel_certain) {
    ASSERT_AT(only_error(run(ZONES "frees_before_a_queued_copy")), "certain", "false");
}

Test(redzones, our_work_on_the_legacy_stream_holds_no_stream_up) {
    struct run r = run(ZONES "allocates_on_the_legacy_stream");
    cr_assert_str_eq(r.out, "0\n");
    ASSERT_HAS(at(r.summary, "coverage"), "legacy stream");
    ASSERT_SILENT(r);
}

Test(redzones, they_are_checked_at_waits_frees_resets_and_exit) {
    const char *calls[] = {"cudaDeviceSynchronize",
                           "cudaStreamQuery",
                           "cuEventSynchronize",
                           "cudaMemcpy",
                           "cudaFree",
                           "cudaDeviceReset",
                           "none"};
    for (int end = 0; end < 7; end++) {
        struct run r = run("END=%d LAST=1024 " ZONES MIDDLE, end);
        ASSERT_AT(only_error(r), "call", calls[end]);
        cr_assert_str_eq(r.out, end < 6 ? "0\n1\n" : "1\n");
        ASSERT_STATUS(run("END=%d LAST=1024 cudacheck --checks=redzones $T/static-13 " MIDDLE, end), 66);
    }
    struct run halted = run("LAST=1024 CUDACHECK_HALT=1 " ZONES MIDDLE);
    ASSERT_STATUS(halted, 66);
    cr_assert_str_empty(halted.out);
}

Test(redzones, the_launch_that_got_the_allocation_comes_first_but_is_not_certain) {
    EACH(more, "1", "20000") {
        json_t *error = only_error(run("MORE=%s " ZONES "overruns_among_others", *more));
        assert_points_at(error, "launches.0.stack", "overruns_among_others");
        ASSERT_AT(error, "certain", "false");
        ASSERT_AT(error, "launches.4", "none");
        ASSERT_AT(error, "history_overflowed", "none");
    }
    assert_blames_store(only_error(run("CUDACHECK_SYNC=1 " ZONES "overruns_among_others")), "overrun",
                        "overruns_among_others");
}

Test(redzones, a_repeat_is_counted_and_the_red_zone_is_mended) {
    struct run r = run(ZONES "overruns_in_each_step");
    ASSERT_AT(json_object_get(r.summary, "counts"), at(only_error(r), "id"), "5");
}

Test(redzones, a_pools_allocation_is_checked_whether_or_not_it_fits_the_quarantine) {
    EACH(size, "1000", "40000000") {
        json_t *error = only_error(run("FAKE_MEBIBYTES=64 SIZE=%s " ZONES "overruns_a_pools_block", *size));
        assert_blames_store(error, "overrun", "overruns_a_pools_block");
        ASSERT_AT(error, "bytes", "4");
    }
}

Test(redzones, a_write_after_the_free_blames_no_launch_before_it) {
    EACH(way, "QUEUED=0", "QUEUED=1", "FAKE_MEBIBYTES=64 LATER=3") {
        json_t *error = only_error(run("%s " ZONES "stores_after_the_free", *way));
        assert_blames_store(error, "use-after-free", "stores_after_the_free");
        assert_points_at(error, "related.1.stack", "frees_too_soon");
        ASSERT_HAS(at(error, "message"), "spans 8 bytes, from 12000 bytes into the 20000-byte allocation");
    }
}

Test(redzones, the_quarantine_is_bounded) {
    const char *command = "FAKE_MEBIBYTES=64 LATER=%d " ZONES "stores_after_the_free";
    ASSERT_AT(only_error(run(command, 3)), "kind", "use-after-free");
    struct run r = run(command, 34);
    ASSERT_SILENT(r);
    ASSERT_AT(r.summary, "launch_count", "2");
}

Test(redzones, the_program_sees_its_own_bounds_and_gets_the_same_causes) {
    const char *causes = "grep -o '\"cause\":\"[a-z-]*' report.jsonl";
    struct run plain = run("checked $T/static-13 probes_its_bounds; %s", causes);
    ASSERT_TIMES(plain.out, "out-of-range", 5);
    cr_assert_str_eq(run(ZONES "probes_its_bounds; %s", causes).out, plain.out);
    cr_assert_str_eq(run(GUARDS "probes_its_bounds; %s", causes).out, plain.out);
}

Test(redzones, allocations_keep_their_alignment) {
    EACH(shape, "SIZE=2097152 ALIGNMENT=2097152", "SIZE=6291456 ALIGNMENT=2097152", "SIZE=12288 ALIGNMENT=4096",
         "SIZE=1048576 ALIGNMENT=65536") {
        EACH(way, "FAKE_MEBIBYTES=512 " ZONES, "FAKE_MEBIBYTES=64 " ZONES) {
            cr_assert_str_eq(run("%s %s counts_on_alignment", *shape, *way).out, "0 1\n0 1\n0 1\n", "%s %s", *shape,
                             *way);
        }
    }
    cr_assert_str_eq(run("FAKE_MEBIBYTES=512 SIZE=1048577 ALIGNMENT=2097152 " ZONES "counts_on_alignment").out,
                     "0 1\n0 1\n0 1\n");
}

Test(redzones, an_aligned_allocation_has_both_red_zones) {
    for (long size = 4096; size <= 4 << 20; size *= 4) {
        const char *command = "FAKE_MEBIBYTES=64 SIZE=%ld FIRST=%ld LAST=%ld " ZONES MIDDLE;
        ASSERT_AT(only_error(run(command, size, -1L, 0L)), "side", "before");
        ASSERT_AT(only_error(run(command, size, size, size)), "side", "after");
    }
    ASSERT_AT(only_error(run(ZONES "runs_through_aligned_blocks")), "side", "after");
}

Test(redzones, past_their_share_of_memory_large_allocations_keep_only_the_back_red_zone) {
    struct run r = run("FAKE_MEBIBYTES=16 SIZE=2097152 FIRST=2097152 LAST=2097152 " ZONES MIDDLE);
    ASSERT_AT(only_error(r), "bytes", "1");
    ASSERT_HAS(at(r.summary, "coverage"), "writes before some large allocations");
    r = run("FAKE_MEBIBYTES=64 SIZE=2097152 ALIGNMENT=1 " ZONES "counts_on_alignment");
    ASSERT_HAS(at(r.summary, "coverage"), "too much memory\",\"count\":2");
}

Test(redzones, memory_goes_back_before_an_allocation_fails) {
    struct run r = run(ZONES "uses_all_memory");
    ASSERT_SILENT(r);
    cr_assert_str_eq(r.out, "0\n0\n0\n0\n1\n1\n");
    ASSERT_HAS(at(r.summary, "coverage"), "no memory for their red zones");
}

Test(redzones, healthy_programs_get_no_findings_in_any_order) {
    ASSERT_SILENT(run(ZONES "waits_beside_a_stuck_kernel"));
    ASSERT_AT(only_error(run("MORE=1 " ZONES "waits_beside_a_stuck_kernel")), "kind", "overrun");
    for (int seed = 0; seed < 6; seed++) {
        const char *command = "MORE=%d FAKE_MEBIBYTES=16 SEED=%d CUDACHECK_CHECKS=%s checked $T/static-13 churns";
        const char *checks = seed % 3 ? "redzones,uninit" : "guards";
        struct run r = run(command, 0, seed, checks);
        ASSERT_SILENT(r);
        cr_assert_str_eq(r.out, "0\n");
        ASSERT_HAS(at(run(command, 1, seed, checks).errors, "0.launches"), "store(");
    }
}

Test(redzones, a_shared_allocation_has_its_own_bounds_and_no_certain_culprit) {
    struct run r = run(ZONES "overruns_a_shared_block");
    cr_assert_str_eq(r.out, "0\n1\n");
    ASSERT_AT(only_error(r), "certain", "false");
    r = run("FAKE_MEBIBYTES=64 SIZE=4194304 OFFSET=2097152 " ZONES "overruns_a_shared_block");
    cr_assert_str_eq(r.out, "0\n1\n");
    ASSERT_HAS(run("FAKE_OTHER_HANDLES=1 " ZONES "overruns_a_shared_block").err, "cannot hide a red zone");
    ASSERT_HAS(run(GUARDS "overruns_a_shared_block").err, "use redzones in place of guards");
}

Test(redzones, a_peer_reaches_the_allocation_and_is_blamed) {
    assert_blames_store(only_error(run(ZONES "overruns_a_peers_block")), "overrun", "overruns_a_peers_block");
    cr_assert_str_eq(run(GUARDS "overruns_a_peers_block").out, "0\n1\n");
}

Test(redzones, a_driver_that_refuses_our_kernels_is_not_passed_in_silence) {
    struct run r = run("FAKE_REFUSES_PTX=1 LAST=1024 cudacheck --checks=redzones $T/static-13 " MIDDLE);
    ASSERT_HAS(r.err, "are off on GPU 0");
    ASSERT_HAS(r.err, "not checked: redzones, guards and uninit");
}

Test(redzones, a_context_outlives_a_detach_that_was_not_its_last) {
    struct run r = run("CUDACHECK_CHECKS=standard checked $T/static-13 attaches_and_detaches");
    cr_assert_str_eq(r.out, "0\n");
    ASSERT_SILENT(r);
    ASSERT_HAS(run("AGAIN=1 CUDACHECK_CHECKS=standard checked $T/static-13 attaches_and_detaches").err,
               "already freed, by cuCtxDetach");
}

Test(redzones, our_kernels_assemble) {
    struct run r =
        run("\"$($ROOT/scripts/toolkit.sh nvcc)\" -cubin -arch=sm_75 $ROOT/shim/checks/memory/kernels.ptx && ls");
    ASSERT_SILENT(r);
    ASSERT_HAS(r.out, "kernels.cubin");
}
