/* rewrite reprint|check|graph IMAGE FOLDER: runs the rewriter on a text, a cubin or a fat binary for sm_90.
 *
 * reprint writes FOLDER/original.ptx, and FOLDER/reprinted.ptx, in which each function has been parsed and printed. The
 * other two write FOLDER/N.ptx for each kernel, with its checks. They print its name, and the lines of its sites or why
 * it is refused. CHECKS, if it is set, is a sum of enum rewrite_check.
 */
#include "checks/kernel/rewrite.h"

#include <stdio.h>
#include <stdlib.h>

#include "ptx/image.h"
#include "ptx/parse.h"
#include "ptx/print.h"

static struct ptx_module module;
static struct arena arena;
static const char *mode, *folder;

static void save(const char *name, const char *text) {
    FILE *file = fopen(arena_printf(&arena, "%s/%s.ptx", folder, name), "w");
    if (!file || fputs(text, file) < 0 || fclose(file)) arena_fail(&arena, "cannot write");
}

static void check(const struct ptx_symbol *kernel) {
    static int count;
    struct rewritten rewritten;
    char *text;
    unsigned registers = (unsigned)strtoul(getenv("REGISTERS") ?: "0", NULL, 10);
    struct rewrite_request request = {&module,
                                      kernel,
                                      .is_for_graph = *mode == 'g',
                                      .registers_max = registers,
                                      .registers_if_free = registers ? registers + 8 : 0,
                                      .block = {256, 1, 1},
                                      .checks = (unsigned)strtoul(getenv("CHECKS") ?: "1", NULL, 10),
                                      .shared_times = *mode == 'g' ? 0 : 20};
    const char *failure = rewrite_kernel(request, &rewritten, &text);
    printf("%d %s: %s", count, kernel->name, failure ? failure : "lines");
    for (size_t i = 1; !failure && i < rewritten.site_count; i++) {
        const struct ptx_location *location = rewritten.sites[i].location;
        while (location && location->caller) location = location->caller;
        printf(" %d%s", location ? location->line : 0, rewritten.sites[i].is_guess ? "?" : "");
    }
    if (!failure && rewritten.room.has_cells) printf(", races by %s", rewritten.has_fixed_races ? "arguments" : "data");
    printf("%s\n", !failure && rewritten.uses_table ? ", with the table" : "");
    if (text) save(arena_printf(&arena, "%d", count), text);
    count++;
    free(text);
    arena_free(&rewritten.arena);
}

static void visit_functions(const struct ptx_unit *unit) {
    struct arena_text reprinted = {0};
    const char *done = unit->text;
    for (size_t i = 0; i < unit->function_count; i++) {
        const struct ptx_symbol *symbol = unit->functions[i];
        if (*mode != 'r' && symbol->is_kernel) check(symbol);
        if (*mode != 'r') continue;
        arena_add(&arena, &reprinted, "%.*s", (int)(symbol->start - done), done);
        ptx_print_function(ptx_parse(&arena, &module, symbol), &reprinted);
        done = symbol->end;
    }
    if (*mode == 'r') save("original", unit->text);
    if (*mode == 'r') save("reprinted", arena_printf(&arena, "%s%s", arena_chars(&reprinted), done));
}

static void run(void *path) {
    struct bytes image;
    if (bytes_map(&image, path)) arena_fail(&arena, "cannot read");
    image_read(&module, image, (struct image_choice){90, 90});
    if (!module.unit_count) arena_fail(&arena, "no PTX");
    for (size_t i = 0; i < module.unit_count; i++) visit_functions(module.units[i]);
}

int main(int count, char **words) {
    if (count != 4) return 2;
    mode = words[1];
    folder = words[3];
    const char *failure = ptx_module_try(&module, &arena, run, words[2]);
    if (failure) fprintf(stderr, "rewrite: %s: %s\n", words[2], failure);
    return failure != NULL;
}
