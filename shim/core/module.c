#include "core/module.h"

#include <errno.h>
#include <link.h>
#include <stdatomic.h>

#include "core/fork_guard.h"

/* Set by the linker. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

struct search {
    uintptr_t address;
    bool (*wanted)(const char *name);
    size_t skip;
    struct module *found;
};

static _Atomic uint64_t generation;

static const Elf64_Phdr *segment_at(const struct module *module, uintptr_t address) {
    for (const Elf64_Phdr *segment = module->segments; segment < module->segments + module->segment_count; segment++) {
        if (segment->p_type == PT_LOAD && address - (module->bias + segment->p_vaddr) < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool module_holds(const struct module *module, uintptr_t address) { return segment_at(module, address) != NULL; }

bool module_can_read(const struct module *module, uintptr_t address, size_t size) {
    const Elf64_Phdr *segment = segment_at(module, address);
    return segment && segment->p_flags & PF_R && size <= module->bias + segment->p_vaddr + segment->p_memsz - address;
}

const Elf64_Phdr *module_segment(const struct module *module, uint32_t type) {
    for (size_t i = 0; i < module->segment_count; i++) {
        if (module->segments[i].p_type == type) return &module->segments[i];
    }
    return NULL;
}

static bool walk(int (*step)(struct dl_phdr_info *info, size_t size, void *data), void *data) {
    fork_guard_enter();
    bool has_stopped = dl_iterate_phdr(step, data);
    fork_guard_leave();
    return has_stopped;
}

static int visit(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct search *search = data;
    struct module module = {info->dlpi_name, info->dlpi_addr, UINTPTR_MAX, info->dlpi_phdr, info->dlpi_phnum};
    if (search->wanted ? !search->wanted(module.name) || search->skip-- > 0 : !module_holds(&module, search->address)) {
        return false;
    }
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
        uintptr_t start = module.bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && start < module.start) module.start = start;
    }
    *search->found = module;
    return true;
}

bool module_at(uintptr_t address, struct module *module) {
    return walk(visit, &(struct search){.address = address, .found = module});
}

bool module_named(bool (*wanted)(const char *name), size_t skip, struct module *module) {
    return walk(visit, &(struct search){.wanted = wanted, .skip = skip, .found = module});
}

bool module_is_ours(uintptr_t address) { return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)__etext; }

const char *module_title(const struct module *module) {
    return module->name[0] ? file_name_of(module->name) : program_invocation_short_name;
}

bool module_is_runtime(const char *name) { return starts_with(file_name_of(name), "libcudart"); }

bool module_is_driver(const char *name) { return starts_with(file_name_of(name), "libcuda.so"); }

uint64_t module_generation(void) { return generation; }

static int note_unloaded(struct dl_phdr_info *info, size_t size, void *forget) {
    (void)size;
    if (atomic_exchange(&generation, info->dlpi_subs) != info->dlpi_subs) ((void (*)(void))forget)();
    return true;
}

void module_note_unloading(void (*forget)(void)) { walk(note_unloaded, (void *)forget); }
