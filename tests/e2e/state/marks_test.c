/* BLAME=marks: where marks are written, and what happens if the driver refuses them. */
#include "../run.h"

#define PROGRESS "checked $T/static-13 "
#define MARKS "CUDACHECK_BLAME=marks " PROGRESS
#define HISTORY "CUDACHECK_BLAME=history " PROGRESS

Test(marks, a_mark_is_put_only_where_it_can_change_the_blame) {
    cr_assert_str_eq(run(MARKS "counts_marks").out, "0\n0\n1\n");
    cr_assert_str_eq(run(HISTORY "counts_marks").out, "0\n0\n0\n");
}

Test(marks, refused_marks_leave_the_history_and_a_gap) {
    struct run r = run("FAKE_REFUSES_MARKS=1 " MARKS "fault");
    ASSERT_AT(only_error(r), "certain", "false");
    assert_points_at(only_error(r), "launches.1.stack", "fault");
    ASSERT_HAS(at(r.summary, "coverage.unchecked"), "traced by history alone");
    ASSERT_AT(r.summary, "blame", "history");
    cr_assert_str_eq(r.out, run("$T/static-13 fault").out);
}
