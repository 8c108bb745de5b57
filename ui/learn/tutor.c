#include "ui/learn/tutor.h"

const Lesson *tutor_lesson(const Tutor *tutor) {
    return &tutor->course->lessons.items[tutor->lesson];
}

const LessonPage *tutor_page(const Tutor *tutor) {
    return &tutor_lesson(tutor)->pages.items[tutor->page];
}

const Exercise *tutor_open_exercise(const Tutor *tutor) {
    const Exercise *exercise = &tutor_page(tutor)->exercise;
    return exercise->kind && !tutor->visit.is_solved ? exercise : NULL;
}

bool tutor_has_solved(const Tutor *tutor, const LessonPage *page) {
    return map_get_number(&tutor->solved, (uintptr_t)page);
}

/* The last cue whose situation holds speaks, and otherwise the page's own. */
static void follow(App *app) {
    Tutor *tutor = tutor_of(app);
    Visit *visit = &tutor->visit;
    const Cue *first = tutor_page(tutor)->cues.items, *cue = &LIST_LAST(&tutor_page(tutor)->cues);
    while (cue > first && !situation_holds(&cue->situation, app, visit->is_solved))
        cue--;
    if (cue != visit->cue) {
        visit->note = NULL;
        app->companion_pane.scroll = (Scroll){0};
    }
    if (visit->note_kind == NOTE_WRONG && visit->judged != app->session)
        visit->note = NULL;
    visit->cue = cue;
    visit->may_skip &= app->key == '.';
}

void tutor_note(Tutor *tutor, NoteKind kind, const char *note) {
    follow(tutor->app);
    tutor->visit.note = arena_string(&tutor->visit.arena, note);
    tutor->visit.note_kind = kind;
    tutor->visit.judged = tutor->app->session;
}

static Session *open_session(const LessonPage *page, Error *error) {
    return scene_open(&page->scene, page->cues.items[0].situation.words[ASPECT_OFF], error);
}

static void start_visit(Tutor *tutor) {
    const LessonPage *page = tutor_page(tutor);
    arena_free(&tutor->visit.arena);
    tutor->visit = (Visit){.words = "", .model = page->scene.model};
    memcpy(tutor->visit.rule, page->exercise.rule, sizeof page->exercise.rule);
    tutor->app->focus = FOCUS_MAIN;
    situation_enter(&page->cues.items[0].situation, tutor->app);
    follow(tutor->app);
}

void tutor_open_page(Tutor *tutor, size_t lesson, size_t page) {
    Error error;
    Session *session =
        open_session(&tutor->course->lessons.items[lesson].pages.items[page], &error);
    if (!session) {
        app_fail(tutor->app, &error);
        return;
    }
    tutor->lesson = lesson;
    tutor->page = page;
    app_adopt(tutor->app, session);
    start_visit(tutor);
}

static void turn_forward(Tutor *tutor) {
    if (tutor_open_exercise(tutor) && !tutor_has_solved(tutor, tutor_page(tutor)) &&
        !tutor->visit.may_skip) {
        tutor->visit.may_skip = true;
        app_say(tutor->app, ROLE_CHANGED,
                "The exercise is open. H gives a hint, and . again skips it.");
    } else if (tutor->page + 1 < tutor_lesson(tutor)->pages.count) {
        tutor_open_page(tutor, tutor->lesson, tutor->page + 1);
    } else {
        menu_open(tutor->app, 1);
        tutor->chosen = MIN(tutor->lesson + 1, tutor->course->lessons.count - 1);
    }
}

static void turn(App *app, int direction) {
    Tutor *tutor = tutor_of(app);
    if (direction > 0)
        turn_forward(tutor);
    else
        tutor_open_page(tutor, tutor->lesson, tutor->page - (tutor->page > 0));
}

/* After the last hint the question comes back, and then the first hint. */
void tutor_give_hint(App *app, int direction) {
    (void)direction;
    Tutor *tutor = tutor_of(app);
    Visit *visit = &tutor->visit;
    const StringList *hints = &tutor_page(tutor)->hints;
    if (hints->count == 0)
        app_say(app, ROLE_FAINT, "This exercise has no hints.");
    if (visit->hints_given < hints->count) {
        tutor_note(tutor, NOTE_HINT, hints->items[visit->hints_given++]);
    } else {
        visit->hints_given = 0;
        visit->note = NULL;
    }
}

static bool in_lesson(const App *app) {
    return !menu_is_open(app);
}

static bool has_exercise(const App *app) {
    return in_lesson(app) && tutor_open_exercise(tutor_of(app));
}

/* On a page of details or misses, Enter keeps its use of opening what is selected. */
static bool can_answer(const App *app) {
    return has_exercise(app) && !app->place.view->is_aside && app->focus != FOCUS_NODE;
}

static bool has_proved_rule(const App *app) {
    const Tutor *tutor = tutor_of(app);
    return in_lesson(app) && tutor->visit.is_solved &&
           tutor_page(tutor)->exercise.kind->response == RESPONSE_RULE;
}

// clang-format off
static const Binding lesson_bindings[] = {
    {{PRESS_ENTER}, "start", 31, NULL, menu_is_open, menu_choose, {'.'}, "Lesson"},
    {{'j', 'k'}, "choose", 30, NULL, menu_is_open, menu_move, {PRESS_DOWN, PRESS_UP}},
    {{'.', ','}, "page", 26, "next, previous page", in_lesson, turn},
    {{PRESS_ENTER}, "answer", 29, "answer the exercise", can_answer, answer_start},
    {{'H'}, "hint", 28, "a hint; again for the next", has_exercise, tutor_give_hint},
    {{'S'}, "save rule", 27, "save your rule, once it is proved", has_proved_rule, answer_save_rule},
    {{'L'}, "lessons", 10, "the list of lessons", in_lesson, menu_open},
    {{0}},
};
// clang-format on

Tutor *tutor_create(const Course *course, Error *error) {
    Session *session = open_session(&course->lessons.items[course->first].pages.items[0], error);
    if (!session)
        return NULL;
    Tutor *tutor = memory_allocate(1, sizeof *tutor);
    *tutor = (Tutor){app_create(session), course, course->first};
    tutor->app->companion = (Companion){tutor, pane_fill, lesson_bindings, follow};
    start_visit(tutor);
    return tutor;
}

void tutor_free(Tutor *tutor) {
    if (!tutor)
        return;
    app_free(tutor->app);
    arena_free(&tutor->visit.arena);
    map_free(&tutor->solved);
    free(tutor);
}
