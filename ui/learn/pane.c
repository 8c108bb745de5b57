/* The lesson's pane: the text, the student's work, a note from the judge, and what to do next. */
#include "ui/learn/prose.h"
#include "ui/learn/tutor.h"

/* The pane keeps this many lines, so that the graph does not move when the text changes. */
enum {
    PANE_LINES = 7,
    KEYWORD_WIDTH = 7
};

/* Where the pane has no room for all, blank lines go. A note then ousts the text, and the task. */
typedef enum Brevity {
    IN_FULL,
    WITHOUT_BLANKS,
    WITHOUT_PROSE,
    WITHOUT_TASK
} Brevity;

static void add_rule(Page *page, const Tutor *tutor) {
    for (RulePart part = 0; part < RULE_PART_COUNT; part++) {
        Line *line = page_line(page);
        if (answer_is_editing_rule(tutor->app) && part == tutor->visit.rule_part) {
            Prompt prompt = tutor->app->prompt;
            prompt.hint = "";
            snprintf(prompt.label.text, sizeof prompt.label.text, "%-*s", KEYWORD_WIDTH,
                     rule_keywords[part]);
            prompt_add_line(line, &prompt, page->width);
        } else {
            line_format(line, ROLE_FAINT, " %-*s ", KEYWORD_WIDTH, rule_keywords[part]);
            line_add(line, ROLE_TYPE, tutor->visit.rule[part]);
        }
    }
}

static void add_work(Page *page, const Tutor *tutor) {
    const Exercise *exercise = tutor_open_exercise(tutor);
    if (exercise && exercise->kind->response == RESPONSE_RULE)
        add_rule(page, tutor);
    else if (exercise && exercise->kind->response == RESPONSE_WORDS)
        page_paragraph(page, ROLE_TYPE, 2, exercise->subject);
}

static void add_note(Page *page, const Tutor *tutor) {
    const Visit *visit = &tutor->visit;
    Line line = {0};
    if (visit->note_kind == NOTE_HINT) {
        char sign[64];
        snprintf(sign, sizeof sign, "Hint %zu/%zu:", visit->hints_given,
                 tutor_page(tutor)->hints.count);
        prose_add_marked(page, ROLE_CHANGED, sign, visit->note);
    } else {
        bool is_right = visit->note_kind == NOTE_RIGHT;
        line_format(&line, is_right ? ROLE_ADDED : ROLE_REMOVED, "%s %s", is_right ? "✓" : "✗",
                    visit->note);
        page_wrap(page, &line, 2);
    }
}

static const char *find_task(const Tutor *tutor) {
    const LessonPage *page = tutor_page(tutor);
    const Cue *cue = tutor->visit.cue, *first = page->cues.items;
    bool is_answered = tutor->visit.is_solved && !cue->situation.words[ASPECT_SOLVED];
    if (cue->task && !is_answered)
        return cue->task;
    if (tutor_open_exercise(tutor))
        return first->task ? first->task : "Press `Enter` to answer.";
    return tutor->page + 1 < tutor_lesson(tutor)->pages.count
               ? "Press the full stop `.` for the next page."
               : "That ends this lesson. Press the full stop `.` for the list.";
}

static void pad(Page *page, size_t lines) {
    while (page->lines.count < lines)
        page_line(page);
}

static void add_task(Page *page, const char *task) {
    pad(page, PANE_LINES - 1);
    prose_add_marked(page, ROLE_STRONG, "▸", task);
}

static void add_lesson(Page *page, const Tutor *tutor, Brevity brevity) {
    const Visit *visit = &tutor->visit;
    bool is_praised = visit->note && visit->note_kind == NOTE_RIGHT;
    if (is_praised)
        add_note(page, tutor);
    if (brevity < WITHOUT_PROSE)
        prose_add(page, visit->cue->prose, brevity == IN_FULL);
    add_work(page, tutor);
    if (visit->note && !is_praised)
        add_note(page, tutor);
    if (brevity < WITHOUT_TASK && !tutor->app->prompt.accept)
        add_task(page, find_task(tutor));
    pad(page, PANE_LINES);
}

static void add_preview(Page *page, Line *title, const Tutor *tutor) {
    const Lesson *lesson = &tutor->course->lessons.items[tutor->chosen];
    line_add(title, ROLE_STRONG, lesson->title);
    prose_add(page, lesson->summary, true);
    add_task(page, "Press `Enter` to start this lesson. `j` and `k` choose another; `q` quits.");
}

void pane_fill(App *app, Page *page, Line *title) {
    const Tutor *tutor = tutor_of(app);
    page->width = MIN(page->width, PROSE_WIDTH);
    if (menu_is_open(app)) {
        add_preview(page, title, tutor);
        return;
    }
    if (tutor->course->lessons.count > 1)
        line_format(title, ROLE_STRONG, "%zu. ", tutor->lesson + 1);
    line_add(title, ROLE_STRONG, tutor_lesson(tutor)->title);
    line_format(title, ROLE_FAINT, "  page %zu/%zu", tutor->page + 1,
                tutor_lesson(tutor)->pages.count);
    size_t room = (size_t)MAX(PANE_LINES, app->grid.height / 3 - 1);
    bool has_advice = tutor->visit.note && tutor->visit.note_kind != NOTE_RIGHT;
    for (Brevity brevity = IN_FULL; brevity <= (has_advice ? WITHOUT_TASK : WITHOUT_BLANKS);
         brevity++) {
        page_free(page);
        add_lesson(page, tutor, brevity);
        if (page->lines.count <= room)
            break;
    }
}
