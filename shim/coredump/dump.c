#include "coredump/dump.h"

#include <errno.h>

#include "coredump/layout.h"
#include "coredump/location.h"
#include "stack/names.h"
#include "util/scratch.h"

static struct dump unread(const char *problem) { return (struct dump){.note.problem = problem}; }

/* Null if nothing is. The driver writes the table of sections last. */
static const char *what_is_wrong(const struct elf_file *file) {
    const elf_header *header = file->header;
    if (file->bytes.size < sizeof *header) return "the dump is cut off";
    if (!header || header->e_type != ET_CORE || header->e_machine != DUMP_MACHINE)
        return "the dump is damaged or compressed: it does not start as a GPU core dump";
    if (header->e_ident[EI_ABIVERSION] != DUMP_VERSION) {
        return scratch_printf("the dump has version %d, and this cudacheck reads %d", header->e_ident[EI_ABIVERSION],
                              DUMP_VERSION);
    }
    for (size_t i = 1; i < file->section_count; i++) {
        if (file->sections[i].sh_type != SHT_NOBITS && !elf_file_section(file, i).start)
            return "the dump is cut off or damaged: a section reaches past its end";
    }
    return file->section_count ? NULL : "the dump is cut off";
}

static void find_kernels(struct dump *dump, const struct function *function, const char *launched) {
    const char *kernel = function->kernel ? function->kernel : launched;
    if (!kernel) {
        if (function->symbol) dump->kernels = code_kernels(&function->cubin, &dump->kernel_count);
    } else if ((dump->kernels = scratch_alloc(sizeof *dump->kernels))) {
        dump->kernels[dump->kernel_count++] = scratch_printf("%s", kernel);
    }
}

static struct bytes copy_of(struct bytes bytes) {
    void *copy = bytes.start ? scratch_alloc(bytes.size) : NULL;
    return copy ? (struct bytes){memcpy(copy, bytes.start, bytes.size), bytes.size} : (struct bytes){0};
}

struct dump dump_parse(struct bytes bytes) {
    struct elf_file file = elf_file_of(bytes);
    const char *problem = what_is_wrong(&file);
    if (problem) return unread(problem);
    struct exception exception = exception_find(&file);
    if (!exception.kind) return (struct dump){.note.problem = "the dump shows no exception", .is_whole = true};

    struct function function = code_at(&file, exception.address);
    /* After a jump to nowhere the warp sees an illegal instruction, and calls may return an illegal address. */
    bool has_jumped_away = exception.address && !function.symbol;
    struct dump dump = {.note.exception = exception_name(exception.kind),
                        .is_whole = true,
                        .code = has_jumped_away ? 0 : exception_code(exception.kind),
                        .location = location_of(&file, &exception, &function),
                        .shape = exception.shape,
                        .arguments = copy_of(exception.arguments)};
    find_kernels(&dump, &function, code_at(&file, exception.kernel_address).kernel);
    if (!dump.location.stack.count) {
        dump.note.problem =
            has_jumped_away ? "the instruction lies in no function of the dump, as after a call through a bad pointer"
                            : "the dump does not say which instruction it was";
    } else if (!dump.location.stack.frames[0].file) {
        dump.note.problem = "this code was compiled without -lineinfo";
    }
    return dump;
}

struct dump dump_read(const char *path) {
    struct bytes bytes;
    int error = bytes_map(&bytes, path);
    if (error) {
        return unread(scratch_printf("cannot read the dump %s: %s", path,
                                     error == EINVAL ? "it is no regular file" : strerror(error)));
    }
    struct dump dump = dump_parse(bytes);
    bytes_unmap(bytes);
    return dump;
}

void dump_tell(const struct dump *dump, struct finding *finding) {
    const char *kernel = dump_kernel(dump) ? names_signature(dump_kernel(dump)) : NULL;
    bool knows_launch = kernel || dump->location.stack.count;
    if (!finding->launch_count && knows_launch && (finding->launches = scratch_alloc(sizeof *finding->launches))) {
        finding->launches[finding->launch_count++] =
            (struct blamed_launch){.shape = dump->shape, .is_unseen = true, .times = 1};
        finding->certain = kernel != NULL;
        finding->history_overflowed = false;
    }
    for (size_t i = 0; i < finding->launch_count; i++) {
        if (kernel) finding->launches[i].kernel = kernel;
        finding->launches[i].location = dump->location;
    }
    finding->dump = dump->note;
}
