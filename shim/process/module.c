#include "process/module.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <sys/auxv.h>

#include "process/fork_guard.h"

/* Set by the linker. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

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

bool module_can_write(const struct module *module, uintptr_t address) {
    const Elf64_Phdr *segment = segment_at(module, address);
    return segment && segment->p_flags & PF_W;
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

static struct module module_of(const char *name, uintptr_t bias, const Elf64_Phdr *segments, size_t segment_count) {
    struct module module = {name, bias, bias, segments, segment_count};
    const Elf64_Phdr *first = module_segment(&module, PT_LOAD);
    if (first) module.start += first->p_vaddr;
    return module;
}

struct visit {
    module_visitor *visitor;
    void *data;
};

static int visit_one(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    const struct visit *visit = data;
    struct module module = module_of(info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum);
    return visit->visitor(&module, visit->data);
}

bool module_each(module_visitor *visitor, void *data) { return walk(visit_one, &(struct visit){visitor, data}); }

struct search {
    uintptr_t address;                /* or 0 for any */
    bool (*wanted)(const char *name); /* or null for any */
    size_t skip;
    struct module *found;
};

static bool take_match(const struct module *module, void *data) {
    struct search *search = data;
    if (search->address && !module_holds(module, search->address)) return false;
    if ((search->wanted && !search->wanted(module->name)) || search->skip-- > 0) return false;
    *search->found = *module;
    return true;
}

/* From 2.35 on, glibc answers without the lock of its list, which a callback of dl_iterate_phdr can hold while it waits
 * for this thread. It does not tell where the program headers are, but linkers put them behind the file's header. */
bool module_at(uintptr_t address, struct module *module) {
#ifdef DLFO_STRUCT_HAS_EH_DBASE
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0) return false;
    const struct link_map *map = object.dlfo_link_map;
    const Elf64_Ehdr *header = object.dlfo_map_start;
    struct module found = {0};
    if (!map->l_prev) {
        found = module_of(map->l_name, map->l_addr, (const Elf64_Phdr *)getauxval(AT_PHDR), getauxval(AT_PHNUM));
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_phoff == sizeof *header) {
        found = module_of(map->l_name, map->l_addr, (const Elf64_Phdr *)(header + 1), header->e_phnum);
    }
    if (module_holds(&found, address)) return *module = found, true;
#endif
    return address && module_each(take_match, &(struct search){.address = address, .found = module});
}

bool module_named(bool (*wanted)(const char *name), size_t skip, struct module *module) {
    return module_each(take_match, &(struct search){.wanted = wanted, .skip = skip, .found = module});
}

static int count_one(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct module_census *census = data;
    if (info->dlpi_addr == census->bias) census->place = census->count;
    census->count++;
    census->loads = info->dlpi_adds;
    return false;
}

struct module_census module_census(const struct module *module) {
    struct module_census census = {.bias = module->bias};
    walk(count_one, &census);
    return census;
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
