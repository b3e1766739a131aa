/* The reader of GPU core dumps, on dumps that are built here and on a saved real one. tests/gpu has fresh ones. */
#include "coredump/dump.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "fake_dump.h"
#include "util/scratch.h"

static const struct fake_fault USUAL = {.kernel = "_Z4loadPf",
                                        .exception = FAKE_ILLEGAL_ADDRESS,
                                        .address = AT_INLINED,
                                        .shape = {{100, 4, 1}, {16, 3, 1}},
                                        .block = {70, 2, 0},
                                        .thread = {5, 1, 0},
                                        .lane = 21,
                                        .arguments = "some bytes",
                                        .folder = "/src",
                                        .file = "load.cu"};

/* A read past the end crashes. */
static struct dump parsed(const char *bytes, size_t size) {
    enum { ROOM = 8 << 20 };
    static char *end;
    if (!end) {
        end = (char *)mmap(NULL, 2 * ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + ROOM;
        cr_assert_eq(mprotect(end, ROOM, PROT_NONE), 0);
    }
    scratch_reset();
    return dump_parse((struct bytes){memcpy(end - size, bytes, size), size});
}

static struct dump dump_of(struct fake_fault fault) {
    struct fake_file file = fake_dump(&fault);
    struct dump dump = parsed(file.bytes, file.size);
    free(file.bytes);
    return dump;
}

/* The usual dump, after assignments to `it`. */
#define WITH(...)                     \
    ({                                \
        struct fake_fault it = USUAL; \
        __VA_ARGS__;                  \
        dump_of(it);                  \
    })

static const char *frames(struct dump dump) {
    const char *text = "";
    for (size_t i = 0; i < dump.location.stack.count; i++) {
        const struct frame *frame = &dump.location.stack.frames[i];
        text = scratch_printf("%s%s%s %s:%d", text, i ? ", " : "", frame->function, frame->file ?: "", frame->line);
    }
    return text;
}

#define INLINED_FRAMES "fetch /src/load.cu:5, load /src/load.cu:20"
#define ASSERT_TRIPLE(triple, ...) cr_assert_arr_eq(triple, ((uint32_t[3]){__VA_ARGS__}), sizeof(uint32_t[3]))

Test(dump_reader, gives_the_exception_the_launch_and_the_lines) {
    struct dump dump = dump_of(USUAL);
    cr_assert_str_eq(dump.note.exception, "illegal address");
    cr_assert(dump.code == 700 && !dump.note.problem);
    cr_assert_str_eq(dump_kernel(&dump), "_Z4loadPf");
    cr_assert_str_eq(frames(dump), INLINED_FRAMES);
    ASSERT_TRIPLE(dump.shape.grid, 100, 4, 1);
    ASSERT_TRIPLE(dump.location.threads.block, 70, 2, 0);
    cr_assert_str_eq((const char *)dump.arguments.start, "some bytes");
}

/* strip_dump.py says where the file comes from. */
static struct dump saved_dump(const char *name) {
    static char bytes[1 << 20];
    gzFile file = gzopen(scratch_printf("%s/tests/unit/coredump/%s.nvcudmp.gz", getenv("ROOT") ?: ".", name), "rb");
    cr_assert(file, "run the tests with make test");
    int size = gzread(file, bytes, sizeof bytes);
    gzclose(file);
    cr_assert_gt(size, 0);
    return parsed(bytes, size);
}

/* The warp that faulted has ended. The three that the dump still holds show no exception, so no thread is named. */
Test(dump_reader, reads_a_dump_from_a_real_gpu) {
    struct dump dump = saved_dump("wild_write");
    cr_assert(dump.is_whole && !dump.note.problem);
    cr_assert_str_eq(dump.note.exception, "illegal address");
    cr_assert_eq(dump.code, 700);
    cr_assert_str_eq(dump_kernel(&dump), "_Z7scatterPfm");
    cr_assert_str_eq(frames(dump), "scatter samples/wild_write.cu:4");
    cr_assert_eq(dump.location.stack.frames[0].offset, 0xa0);
    cr_assert_not(dump.location.threads.known);
}

Test(dump_reader, each_row_of_the_line_table_ends_where_the_next_begins) {
    cr_assert_str_eq(frames(WITH(it.address = KERNEL_START)), "load /src/load.cu:10");
    cr_assert_str_eq(frames(WITH(it.address = KERNEL_START + 0xff)), "load /src/load.cu:10");
    cr_assert_str_eq(frames(WITH(it.address = KERNEL_START + 0x100)), INLINED_FRAMES);
    cr_assert_str_eq(frames(WITH(it.address = KERNEL_START + 0x220)), "load /src/load.cu:21");
    cr_assert_str_eq(frames(WITH(it.address = KERNEL_START + 0x400)), "");
}

Test(dump_reader, takes_each_form_of_the_tables) {
    cr_assert_str_eq(frames(WITH(it.dwarf_version = 4)), INLINED_FRAMES);
    cr_assert_str_eq(frames(WITH(it.empty_sections = 70000)), INLINED_FRAMES);
    cr_assert_str_eq(frames(WITH(it.address = AT_KERNEL, it.file = "/other/a.cu")), "load /other/a.cu:10");
    cr_assert_str_eq(frames(WITH(it.address = AT_KERNEL, it.folder = NULL)), "load load.cu:10");
}

Test(dump_reader, starts_at_the_users_line) {
    struct dump dump = WITH(it.address = AT_TOOLKIT);
    cr_assert_str_eq(frames(dump), INLINED_FRAMES);
    cr_assert_str_eq(dump.location.stack.library, "atomicAdd");
}

Test(dump_reader, without_lines_gives_the_offset) {
    struct dump dump = WITH(it.file = NULL);
    cr_assert_str_eq(frames(dump), "load :0");
    cr_assert_eq(dump.location.stack.frames[0].offset, AT_INLINED - KERNEL_START);
    cr_assert(strstr(dump.note.problem, "-lineinfo"));
}

Test(dump_reader, a_bad_access_is_known_to_the_warp_and_an_assert_or_a_trap_to_the_thread) {
    struct kernel_threads threads = dump_of(USUAL).location.threads;
    cr_assert_eq(threads.known, KNOWN_WARP);
    ASSERT_TRIPLE(threads.first, 0, 0, 0);
    ASSERT_TRIPLE(threads.last, 15, 1, 0);
    ASSERT_TRIPLE(WITH(it.thread[1] = 2, it.lane = 5).location.threads.last, 15, 2, 0);
    cr_assert_eq(WITH(it.lane = 0).location.threads.known, KNOWN_BLOCK);
    for (const int *kind = (int[]){FAKE_ASSERT, FAKE_TRAP, 0}; *kind; kind++) {
        struct dump dump = WITH(it.exception = *kind, it.address = AT_CALL);
        cr_assert_eq(dump.code, *kind == FAKE_TRAP ? 719 : 710);
        cr_assert_str_eq(frames(dump), "load /src/load.cu:21");
        cr_assert_eq(dump.location.threads.known, KNOWN_THREAD);
        ASSERT_TRIPLE(dump.location.threads.first, 5, 1, 0);
    }
}

Test(dump_reader, the_kernel_that_took_the_place_of_the_guilty_one_is_not_blamed) {
    struct dump dump = WITH(it.has_ended = true, it.exception = FAKE_MISALIGNED);
    cr_assert_str_eq(dump_kernel(&dump), "_Z4loadPf");
    cr_assert_str_eq(frames(dump), INLINED_FRAMES);
    cr_assert(dump.code == 716 && !dump.location.threads.known && !dump.shape.grid[0] && !dump.arguments.start);
}

Test(dump_reader, a_shared_function_has_its_kernel_only_while_the_warp_is_there) {
    struct dump dump = WITH(it.address = AT_HELPER);
    cr_assert_str_eq(dump_kernel(&dump), "_Z4loadPf");
    cr_assert_str_eq(frames(dump), "helper /src/load.cu:30, load /src/load.cu:21");
    dump = WITH(it.address = AT_HELPER, it.has_ended = true);
    cr_assert(dump.kernel_count == 2 && !dump_kernel(&dump));
    cr_assert_str_eq(frames(dump), "helper /src/load.cu:30");
}

Test(dump_reader, the_unknown_exception_is_no_trap) {
    for (int has_ended = 0; has_ended < 2; has_ended++) {
        struct dump dump = WITH(it.exception = UINT32_MAX, it.has_ended = has_ended);
        cr_assert_str_eq(dump.note.exception, "unknown exception");
        cr_assert_eq(dump.code, 0);
        cr_assert_neq(dump.location.threads.known, KNOWN_THREAD);
    }
}

Test(dump_reader, names_each_exception_of_the_debugger_api) {
    for (int kind = 1; kind <= 37; kind++) {
        bool is_a_number = glob_matches("exception *", WITH(it.exception = kind).note.exception);
        cr_assert_eq(is_a_number, kind == 37, "%d", kind);
    }
    struct dump dump = WITH(it.exception = 21);
    cr_assert_str_eq(dump.note.exception, "tensor memory left allocated");
    cr_assert_eq(dump.code, 721);
}

Test(dump_reader, says_what_it_does_not_know) {
    struct dump dump = WITH(it.exception = 99);
    cr_assert_str_eq(dump.note.exception, "exception 99");
    cr_assert_eq(dump.code, 0);
    cr_assert_str_eq(WITH(it.exception = 0).note.problem, "the dump shows no exception");
    dump = WITH(it.address = 0x1234);
    cr_assert(strstr(dump.note.problem, "in no function") && dump_kernel(&dump) && !dump.code);
    cr_assert_str_eq(frames(WITH(it.dwarf_version = 5)), "load :0");
}

static const char *source_shown(const char *text, size_t compiled_size) {
    char path[] = "/tmp/cudacheck-test.XXXXXX";
    int file = mkstemp(path);
    cr_assert_eq(write(file, text, strlen(text)), strlen(text));
    close(file);
    const char *source = WITH(it.file = path, it.file_size = compiled_size).location.stack.source;
    unlink(path);
    return source ?: "none";
}

Test(dump_reader, shows_the_source_unless_it_has_changed) {
    cr_assert_str_eq(source_shown("1\n2\n3\n4\n\t x\t= 1;\n6\n", 19), "x = 1;");
    cr_assert_str_eq(source_shown("\xef\xbb\xbf\r\n\r\n\r\n\r\n  x = 1;\r\n", 0), "x = 1;");
    cr_assert_str_eq(source_shown("\n\n\n\nx = 1;", 0), "x = 1;");
    cr_assert_str_eq(source_shown("\n\n\n\nx = 1;", 9), "none");
    cr_assert_str_eq(source_shown("1\n2\n", 0), "none");
    cr_assert_str_eq(source_shown("", 0), "none");
    cr_assert_null(WITH(it.file = "/dev/zero").location.stack.source);
}

Test(dump_reader, a_dump_that_is_cut_off_anywhere_says_so) {
    struct fake_file file = fake_dump(&USUAL);
    for (size_t size = 0; size < file.size; size++) {
        struct dump dump = parsed(file.bytes, size);
        cr_assert(!dump.is_whole && !dump.kernel_count && strstr(dump.note.problem, "cut off"), "at %zu", size);
    }
    free(file.bytes);
}

Test(dump_reader, names_what_is_wrong_with_a_file) {
    cr_assert(strstr(dump_read("/none").note.problem, "/none: No such file"));
    cr_assert(strstr(dump_read("/").note.problem, "no regular file"));
    cr_assert(strstr(dump_read("/proc/self/exe").note.problem, "does not start as a GPU core dump"));
}

Test(dump_reader, random_damage_gives_a_line_or_a_reason) {
    const uint64_t edges[] = {0, 1, 0x7f, 0x80, 0xff, INT32_MAX, UINT32_MAX, INT64_MAX, -64, -1};
    for (unsigned seed = 1; seed <= 30000; seed++) {
        struct fake_fault fault = USUAL;
        srandom(seed);
        fault.address = (uint64_t[]){AT_TOOLKIT, AT_HELPER}[seed % 2];
        fault.has_ended = seed % 3 == 0;
        struct fake_file file = fake_dump(&fault);
        for (long count = 1 + random() % 6; count > 0; count--) {
            uint64_t value = random() % 2 ? edges[random() % COUNT_OF(edges)] : (uint64_t)random();
            size_t width = (size_t)1 << random() % 4;
            memcpy(file.bytes + random() % (file.size / width) * width, &value, width);
        }
        struct dump dump = parsed(file.bytes, file.size);
        bool has_line = dump.location.stack.count && dump.location.stack.frames[0].file;
        cr_assert(has_line != (dump.note.problem != NULL), "seed %u", seed);
        free(file.bytes);
    }
}
