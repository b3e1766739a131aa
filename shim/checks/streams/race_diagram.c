#include "checks/streams/race.h"

#include "checks/streams/timelines.h"
#include "report/stack_text.h"
#include "util/scratch.h"

enum { ROWS_MAX = 4 };

struct row {
    const char *left, *arrow, *right;
};

static const char *with_line(const char *text, struct stack stack) {
    const char *place = stack_text_place(&stack);
    const char *line = strrchr(place, '(');
    return line ? scratch_printf("%s %s", text, line) : text;
}

static const char *deed_text(struct deed deed) {
    return deed.call ? with_line(deed.call, site_stack(deed.site, NULL)) : "its work so far";
}

static const char *party_text(const struct party *party) {
    return with_line(scratch_printf("%s %s", race_subject(party->step), race_verb(party)), race_stack(party->step));
}

static const struct link *newest_in(const struct link links[LINKS_KEPT], size_t count, const struct race *race,
                                    const struct link *best) {
    for (const struct link *link = links; link < links + min_u64(count, LINKS_KEPT); link++) {
        bool fits = link->from == race->parties[0].step->timeline && link->time < race->parties[1].step->time;
        if (fits && (!best || link->time > best->time)) best = link;
    }
    return best;
}

static const char *title(const struct step *step, const struct step *other) {
    if (step->act.graph_launch && step->act.graph_launch == other->act.graph_launch)
        return step->number < other->number ? "one branch" : "another branch";
    return race_stream(step);
}

const char *race_diagram(const struct race *race) {
    const struct step *earlier = race->parties[0].step;
    const struct step *later = race->parties[1].step;
    if (earlier->timeline == later->timeline) return NULL;
    const struct link *link = newest_in(earlier->timeline->host_links, earlier->timeline->host_link_count, race, NULL);
    link = newest_in(later->timeline->links, later->timeline->link_count, race, link);
    struct row rows[ROWS_MAX] = {{title(earlier, later), "", title(later, earlier)}};
    size_t count = 1;
    if (link) rows[count++] = (struct row){deed_text(link->record), "-->", deed_text(link->wait)};
    rows[count++] = (struct row){party_text(&race->parties[0]), "", "|"};
    rows[count++] = (struct row){"|", "-?-", party_text(&race->parties[1])};
    size_t width = 0;
    for (size_t i = 0; i < count; i++) width = max_u64(width, strlen(rows[i].left));
    struct text text = {0};
    for (size_t i = 0; i < count; i++) {
        text_add(&text, "%-*s  %3s  %s", (int)width, rows[i].left, rows[i].arrow, rows[i].right);
        text_end_line(&text);
    }
    return text.chars;
}
