/* cudacheck [flags] [--] program [arguments] */
#include "cli/environment.h"
#include "cli/flags.h"
#include "cli/run.h"
#include "cli/summary.h"
#include "cli/tally.h"

int main(int argc, char **argv) {
    struct request request = flags_read(argc, argv);
    const char *records = environment_prepare(&request);
    struct outcome outcome = run_program(request.command);
    if (!outcome.started) return outcome.status;
    struct tally tally = tally_read(records);
    return summary_print(&tally, &request, outcome);
}
