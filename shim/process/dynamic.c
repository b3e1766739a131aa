#include "process/dynamic.h"

enum { VERSION_IS_HIDDEN = 0x8000 };

static void read_entry(struct dynamic *found, const Elf64_Dyn *entry) {
    /* The loader has added the bias to some, unless the section is read-only. */
    uintptr_t bias = found->module.bias;
    const void *address = (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < bias ? bias : 0));
    if (entry->d_tag == DT_SYMTAB) found->symbols = address;
    if (entry->d_tag == DT_STRTAB) found->names = address;
    if (entry->d_tag == DT_GNU_HASH) found->gnu_hash = address;
    if (entry->d_tag == DT_HASH) found->hash = address;
    if (entry->d_tag == DT_VERSYM) found->versions = address;
    if (entry->d_tag == DT_VERDEF) found->defined_versions = address;
    if (entry->d_tag == DT_VERNEED) found->needed_versions = address;
    if (entry->d_tag == DT_RELA) found->data.rows = address;
    if (entry->d_tag == DT_RELASZ) found->data.end = entry->d_un.d_val / sizeof(Elf64_Rela);
    if (entry->d_tag == DT_RELACOUNT) found->data.first = entry->d_un.d_val;
    if (entry->d_tag == DT_JMPREL) found->calls.rows = address;
    if (entry->d_tag == DT_PLTRELSZ) found->calls.end = entry->d_un.d_val / sizeof(Elf64_Rela);
    if (entry->d_tag == DT_INIT) found->has_start_up_code = true;
}

struct dynamic dynamic_of(const struct module *module) {
    static const Elf64_Dyn none = {DT_NULL};
    const Elf64_Phdr *segment = module_segment(module, PT_DYNAMIC);
    struct dynamic found = {*module, .entries = segment ? (const Elf64_Dyn *)(module->bias + segment->p_vaddr) : &none};
    const Elf64_Dyn *soname = NULL;
    for (const Elf64_Dyn *entry = found.entries; entry->d_tag != DT_NULL; entry++) {
        read_entry(&found, entry);
        if (entry->d_tag == DT_SONAME) soname = entry;
    }
    if (!found.symbols || !found.names) return (struct dynamic){*module, .entries = &none};
    if (soname) found.soname = found.names + soname->d_un.d_val;
    return found;
}

static const char *defined_version(const struct dynamic *dynamic, unsigned number) {
    for (const char *at = dynamic->defined_versions; at;) {
        const Elf64_Verdef *version = (const Elf64_Verdef *)at;
        if (version->vd_ndx == number)
            return dynamic->names + ((const Elf64_Verdaux *)(at + version->vd_aux))->vda_name;
        at = version->vd_next ? at + version->vd_next : NULL;
    }
    return NULL;
}

static const char *needed_version(const struct dynamic *dynamic, unsigned number) {
    for (const char *file = dynamic->needed_versions; file;) {
        const Elf64_Verneed *need = (const Elf64_Verneed *)file;
        const char *at = file + need->vn_aux;
        for (unsigned i = 0; i < need->vn_cnt; i++) {
            const Elf64_Vernaux *version = (const Elf64_Vernaux *)at;
            if ((version->vna_other & ~VERSION_IS_HIDDEN) == number) return dynamic->names + version->vna_name;
            at += version->vna_next;
        }
        file = need->vn_next ? file + need->vn_next : NULL;
    }
    return NULL;
}

const char *dynamic_version(const struct dynamic *dynamic, const Elf64_Sym *symbol) {
    unsigned number = dynamic->versions ? dynamic->versions[symbol - dynamic->symbols] & ~VERSION_IS_HIDDEN : 0;
    return number <= VER_NDX_GLOBAL ? NULL : defined_version(dynamic, number) ?: needed_version(dynamic, number);
}

/* A definition without a version, such as another preload's, satisfies an import of any version. */
static bool satisfies(const struct dynamic *dynamic, uint32_t index, const char *name, const char *version) {
    const Elf64_Sym *symbol = &dynamic->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL) return false;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_TLS || strcmp(dynamic->names + symbol->st_name, name) != 0) return false;
    const char *own = version ? dynamic_version(dynamic, symbol) : NULL;
    return own ? strcmp(own, version) == 0 : !dynamic->versions || !(dynamic->versions[index] & VERSION_IS_HIDDEN);
}

static uint32_t search_gnu_hash(const struct dynamic *dynamic, const char *name, const char *version) {
    const struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
        uint64_t filter[];
    } *table = (const void *)dynamic->gnu_hash;
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++) hash = hash * 33 + (uint8_t)*at;
    for (uint32_t index = table->bucket_count ? buckets[hash % table->bucket_count] : 0; index; index++) {
        uint32_t link = buckets[table->bucket_count + index - table->first_symbol];
        if ((link | 1) == (hash | 1) && satisfies(dynamic, index, name, version)) return index;
        if (link & 1) break;
    }
    return STN_UNDEF;
}

static uint32_t search_hash(const struct dynamic *dynamic, const char *name, const char *version) {
    const uint32_t bucket_count = dynamic->hash[0];
    const uint32_t *buckets = dynamic->hash + 2;
    uint32_t hash = 0;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (uint8_t)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : STN_UNDEF;
    while (index != STN_UNDEF && !satisfies(dynamic, index, name, version)) index = buckets[bucket_count + index];
    return index;
}

struct definition dynamic_find(const struct dynamic *dynamic, const char *name, const char *version) {
    uint32_t index = dynamic->gnu_hash ? search_gnu_hash(dynamic, name, version)
                     : dynamic->hash   ? search_hash(dynamic, name, version)
                                       : STN_UNDEF;
    if (index == STN_UNDEF) return (struct definition){0};
    const Elf64_Sym *symbol = &dynamic->symbols[index];
    const int type = ELF64_ST_TYPE(symbol->st_info);
    void *address = (void *)(dynamic->module.bias + symbol->st_value);
    if (type == STT_GNU_IFUNC) address = ((void *(*)(void))address)();
    return (struct definition){address, symbol->st_size, type == STT_OBJECT || type == STT_COMMON};
}

void *dynamic_lookup(const struct module *module, const char *name) {
    struct dynamic dynamic = dynamic_of(module);
    return dynamic_find(&dynamic, name, NULL).address;
}
