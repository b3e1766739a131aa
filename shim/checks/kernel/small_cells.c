#include "checks/kernel/small_cells.h"

#include "checks/kernel/yields.h"

enum { AT_LANE = 8, AT_EPOCH = 13, AT_WARP = 19, AT_PHASE = 24, IS_MULTIPLE = 128 };

static const uint32_t EPOCH_BITS = (1U << AT_WARP) - (1U << AT_EPOCH);

static const char *first_record(struct pass *pass, struct arena_text *code) {
    const char *warp = COMPUTE(pass, code, 32, "shr.u32", "%s, 5", pass->room.number);
    const char *lane = COMPUTE(pass, code, 32, "and.b32", "%s, 31", pass->room.number);
    return COMPUTE(pass, code, 32, "mad.lo.u32", "%s, %u, %s", warp, 1U << AT_WARP,
                   COMPUTE(pass, code, 32, "shl.b32", "%s, %d", lane, AT_LANE));
}

struct small_cells small_cells_begin(struct pass *pass, bool has_epochs) {
    struct arena_text *code = &pass->function->prologue;
    struct small_cells cells = {pass, .writers = pass->room.cells, .has_epochs = has_epochs};
    cells.record = COMPUTE(pass, code, 32, "add.u32", "%s, %u", first_record(pass, code), 1U << AT_PHASE);
    cells.written = COMPUTE(pass, code, 32, "mov.u32", "0");
    if (pass->out->has_fixed_races) cells.tells_same = ROOM_FIELD(pass, code, tells_same, 32);
    cells.raced = ROOM_FIELD(pass, code, raced, 32);
    cells.bytes = ROOM_FIELD(pass, code, cell_bytes, 32);
    const char *quarter = COMPUTE(pass, code, 32, "shr.u32", "%s, 2", cells.bytes);
    for (int i = 0; i < 2; i++)
        cells.readers[i] = COMPUTE(pass, code, 32, "mad.lo.u32", "%s, %d, %s", quarter, 2 + i, cells.writers);
    return cells;
}

static const char *floor_at(const struct small_cells *cells, struct arena_text *code, unsigned bit) {
    return COMPUTE(cells->pass, code, 32, "and.b32", "%s, %u", cells->record, -(1U << bit));
}

/* The predicate that no barrier of this thread's has come since the record. */
static const char *is_recent(const struct small_cells *cells, struct arena_text *code, const char *record) {
    struct pass *pass = cells->pass;
    const char *is_so =
        COMPUTE(pass, code, PREDICATE, "setp.ge.u32", "%s, %s", record, floor_at(cells, code, AT_PHASE));
    if (!cells->has_epochs) return is_so;
    const char *in_warp = COMPUTE(pass, code, 32, "sub.u32", "%s, %s", record, floor_at(cells, code, AT_WARP));
    const char *epoch = COMPUTE(pass, code, 32, "and.b32", "%s, %u", cells->record, EPOCH_BITS);
    return COMPUTE(pass, code, PREDICATE, "setp.ge.and.u32", "%s, %s, %s", in_warp, epoch, is_so);
}

static const char *is_others(const struct small_cells *cells, struct arena_text *code, const char *record,
                             const char *and_also) {
    const char *difference = COMPUTE(cells->pass, code, 32, "xor.b32", "%s, %s", record, cells->record);
    return pass_both(cells->pass, code, and_also,
                     COMPUTE(cells->pass, code, PREDICATE, "setp.ge.u32", "%s, %u", difference, 1U << AT_LANE));
}

static const char *conflicts(const struct small_cells *cells, struct arena_text *code, const char *record) {
    return is_others(cells, code, record, is_recent(cells, code, record));
}

struct cell_places {
    const char *offset, *writer, *readers[2], *record, *done;
};

/* What is out of bounds goes to spare cells at the end. */
static struct cell_places begin_access(const struct small_cells *cells, struct arena_text *code,
                                       const struct cell_access *access) {
    struct pass *pass = cells->pass;
    unsigned shift = pass->out->room.cell_shift;
    struct cell_places places = {.done = ptx_temporary(pass->function, TEMPORARY_LABEL)};
    if (access->is_active) EMIT(pass, code, "@!%s bra %s;", access->is_active, places.done);
    places.offset =
        COMPUTE(pass, code, 32, "min.u32", "%s, %s",
                COMPUTE(pass, code, 32, "sub.u32", "%s, %s", access->address, pass->room.origin), cells->raced);
    bool is_whole = access->size >> shift && 1U << shift <= sizeof(uint32_t);
    const char *at = is_whole ? places.offset : COMPUTE(pass, code, 32, "shr.u32", "%s, %u", places.offset, shift);
    unsigned scale = sizeof(uint32_t) >> (is_whole ? shift : 0);
    places.writer = COMPUTE(pass, code, 32, "mad.lo.u32", "%s, %u, %s", at, 2 * scale, cells->writers);
    for (int i = 0; i < 2; i++)
        places.readers[i] = COMPUTE(pass, code, 32, "mad.lo.u32", "%s, %u, %s", at, scale, cells->readers[i]);
    places.record = COMPUTE(pass, code, 32, "add.u32", "%s, %s", cells->record, access->place);
    return places;
}

static void report(const struct small_cells *cells, struct arena_text *code, const struct cell_access *access,
                   const struct cell_places *places, const char *kind, const char *other, const char *writer) {
    struct pass *pass = cells->pass;
    const char *launch = pass_launch(pass, code);
    YIELDING_CALL(pass, code, COMPUTE(pass, code, PREDICATE, "setp.ne.u32", "%s, %s", places->offset, cells->raced),
                  "cudacheck_small_race, (%s, %s, %s, %s, %s)", launch, access->description, kind, other, writer);
}

/* The second reader stays if it alone is of another warp, since a barrier of this warp will not cover it. */
static const char *may_replace(const struct small_cells *cells, struct arena_text *code, const char *first,
                               const char *place) {
    struct pass *pass = cells->pass;
    const char *is_far = COMPUTE(pass, code, PREDICATE, "setp.ge.u32", "%s, %u",
                                 COMPUTE(pass, code, 32, "xor.b32", "%s, %s", first, cells->record), 1U << AT_WARP);
    const char *second = COMPUTE(pass, code, 32, "ld.volatile.shared.u32", "%s", place);
    const char *difference = COMPUTE(pass, code, 32, "xor.b32", "%s, %s", second, cells->record);
    return COMPUTE(pass, code, PREDICATE, "setp.ge.or.u32", "%s, %u, %s",
                   COMPUTE(pass, code, 32, "sub.u32", "%s, %u", difference, 1U << AT_WARP),
                   (1U << AT_PHASE) - (1U << AT_WARP), is_far);
}

/* Of the lanes that find a cell empty at once, one stays its first reader. */
void small_cells_read(const struct small_cells *cells, struct arena_text *code, const struct cell_access *access) {
    struct pass *pass = cells->pass;
    struct cell_places places = begin_access(cells, code, access);
    const char *other = "0";
    const char *its_place = places.writer;
    for (unsigned i = 0; i < max_u64(access->size >> pass->out->room.cell_shift, 1); i++) {
        const char *first = COMPUTE(pass, code, 32, "ld.volatile.shared.u32", "[%s+%u]", places.readers[0], 4 * i);
        const char *is_taken = is_recent(cells, code, first);
        EMIT(pass, code, "@!%s st.volatile.shared.u32 [%s+%u], %s;", is_taken, places.readers[0], 4 * i, places.record);
        EMIT(pass, code, "@!%s ld.volatile.shared.u32 %s, [%s+%u];", is_taken, first, places.readers[0], 4 * i);
        const char *second = TEXT(pass, "[%s+%u]", places.readers[1], 4 * i);
        EMIT(pass, code, "@%s st.volatile.shared.u32 %s, %s;",
             is_others(cells, code, first, cells->has_epochs ? may_replace(cells, code, first, second) : NULL), second,
             places.record);
        const char *writer = COMPUTE(pass, code, 32, "ld.volatile.shared.u32", "[%s+%u]", places.writer, 8 * i);
        const char *is_so = conflicts(cells, code, writer);
        other = COMPUTE(pass, code, 32, "selp.b32", "%s, %s, %s", writer, other, is_so);
        if (i)
            its_place = COMPUTE(pass, code, 32, "selp.b32", "%s, %s, %s",
                                COMPUTE(pass, code, 32, "add.u32", "%s, %u", places.writer, 8 * i), its_place, is_so);
    }
    EMIT(pass, code, "@%s bra %s;", COMPUTE(pass, code, PREDICATE, "setp.eq.u32", "%s, 0", other), places.done);
    const char *has_written =
        COMPUTE(pass, code, PREDICATE, "setp.ge.u32", "%s, %s", cells->written, floor_at(cells, code, AT_PHASE));
    report(cells, code, access, &places, TEXT(pass, "%d", VIOLATION_RACE_WITH_WRITE), other,
           COMPUTE(pass, code, 32, "selp.b32", "%s, 0, %s", its_place, has_written));
    EMIT(pass, code, "%s:", places.done);
}

/* Skips the report, or changes its kind. */
static void excuse_same(const struct small_cells *cells, struct arena_text *code, const char *is_same, const char *kind,
                        const char *done) {
    struct pass *pass = cells->pass;
    if (!cells->tells_same) return EMIT(pass, code, "@%s bra %s;", is_same, done);
    EMIT(pass, code, "@%s bra %s;",
         COMPUTE(pass, code, PREDICATE, "setp.eq.and.u32", "%s, 0, %s", cells->tells_same, is_same), done);
    EMIT(pass, code, "@%s mov.u32 %s, 0;\n@%s mov.u32 %s, %d;", is_same, cells->tells_same, is_same, kind,
         VIOLATION_SAME_VALUES);
}

static void write_cell(const struct small_cells *cells, struct arena_text *code, const struct cell_access *access,
                       const struct cell_places *places, unsigned index) {
    struct pass *pass = cells->pass;
    unsigned bits = 8U << pass->out->room.cell_shift;
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    const char *value = bits >= 32
                            ? access->value
                            : COMPUTE(pass, code, 32, "bfe.u32", "%s, %u, %u", access->value, bits * index, bits);
    const char *old = COMPUTE(pass, code, 64, "atom.shared.exch.b64", "[%s+%u], %s", places->writer, 8 * index,
                              COMPUTE(pass, code, 64, "mov.b64", "{%s, %s}", places->record, value));
    const char *writer = ptx_temporary(pass->function, TEMPORARY_32);
    const char *its_value = ptx_temporary(pass->function, TEMPORARY_32);
    EMIT(pass, code, "mov.b64 {%s, %s}, %s;", writer, its_value, old);
    const char *other = "0";
    for (int i = 0; i < 2; i++) {
        const char *reader =
            COMPUTE(pass, code, 32, "ld.volatile.shared.u32", "[%s+%u]", places->readers[i], 4 * index);
        other = COMPUTE(pass, code, 32, "selp.b32", "%s, %s, %s", reader, other, conflicts(cells, code, reader));
    }
    const char *is_writer = conflicts(cells, code, writer);
    other = COMPUTE(pass, code, 32, "selp.b32", "%s, %s, %s", writer, other, is_writer);
    EMIT(pass, code, "@%s bra %s;", COMPUTE(pass, code, PREDICATE, "setp.eq.u32", "%s, 0", other), done);
    const char *kind = COMPUTE(pass, code, 32, "selp.b32", "%d, %d, %s", VIOLATION_RACE_WITH_WRITE,
                               VIOLATION_RACE_WITH_READ, is_writer);
    if (!access->updates) {
        const char *is_same =
            COMPUTE(pass, code, PREDICATE, "setp.eq.and.u32", "%s, %s, %s", value, its_value, is_writer);
        EMIT(pass, code, "@%s red.shared.or.b32 [%s+%u], %d;", is_same, places->writer, 8 * index, IS_MULTIPLE);
        excuse_same(cells, code, is_same, kind, done);
    }
    report(cells, code, access, places, kind, other, "0");
    EMIT(pass, code, "%s:", done);
}

void small_cells_write(const struct small_cells *cells, struct arena_text *code, const struct cell_access *access) {
    struct cell_places places = begin_access(cells, code, access);
    EMIT(cells->pass, code, "mov.u32 %s, %s;", cells->written, cells->record);
    for (unsigned i = 0; i < max_u64(access->size >> cells->pass->out->room.cell_shift, 1); i++)
        write_cell(cells, code, access, &places, i);
    EMIT(cells->pass, code, "%s:", places.done);
}

/* After the last phase the cells are cleared, and the count begins again. */
void small_cells_next_phase(const struct small_cells *cells, struct arena_text *code, const char *is_active) {
    struct pass *pass = cells->pass;
    const char *done = ptx_temporary(pass->function, TEMPORARY_LABEL);
    if (is_active) EMIT(pass, code, "@!%s bra %s;", is_active, done);
    const char *restarted = cells->has_epochs ? COMPUTE(pass, code, 32, "or.b32", "%s, %s",
                                                        floor_at(cells, code, AT_PHASE), first_record(pass, code))
                                              : cells->record;
    EMIT(pass, code, "add.u32 %s, %s, %u;", cells->record, restarted, 1U << AT_PHASE);
    EMIT(pass, code, "@%s bra.uni %s;",
         COMPUTE(pass, code, PREDICATE, "setp.ge.u32", "%s, %u", cells->record, 1U << AT_PHASE), done);
    EMIT(pass, code, "call cudacheck_clear_small, (%s, %s);\nadd.u32 %s, %s, %u;\n%s:", cells->writers, cells->bytes,
         cells->record, cells->record, 1U << AT_PHASE, done);
}

/* The last epoch has no lanes. */
void small_cells_next_epoch(const struct small_cells *cells, struct arena_text *code, const char *is_active) {
    struct pass *pass = cells->pass;
    const char *last = COMPUTE(pass, code, 32, "or.b32", "%s, %u", floor_at(cells, code, AT_WARP), EPOCH_BITS);
    const char *epoch = COMPUTE(pass, code, 32, "and.b32", "%s, %u", cells->record, EPOCH_BITS);
    const char *has_more =
        COMPUTE(pass, code, PREDICATE, "setp.lt.u32", "%s, %u", epoch, EPOCH_BITS - (1U << AT_EPOCH));
    const char *next = COMPUTE(pass, code, 32, "add.u32", "%s, %u", cells->record, 1U << AT_EPOCH);
    EMIT(pass, code, "%sselp.b32 %s, %s, %s, %s;", ONLY_IF(pass, is_active), cells->record, next, last, has_more);
}
