#include "ui/cli/drawing.h"
#include "ui/learn/prose.h"
#include "ui/learn/tutor.h"
#include "ui/tui/terminal.h"

static void print_list(const Course *course) {
    Page page = drawing_start_page();
    for (size_t i = 0; i < course->lessons.count; i++) {
        const Lesson *lesson = &course->lessons.items[i];
        line_format(page_line(&page), ROLE_PLAIN, "%2zu  %-10s %s", i + 1,
                    course_name_lesson(lesson).text, lesson->title);
    }
    page_line(&page);
    line_add(page_line(&page), ROLE_PLAIN, "On a terminal, `graphstep learn 1` starts the first.");
    drawing_print_page(&page);
}

static void add_lesson_page(Page *page, const LessonPage *lesson_page) {
    for (size_t i = 0; i < lesson_page->cues.count; i++) {
        const Cue *cue = &lesson_page->cues.items[i];
        const ExerciseKind *kind = i == 0 ? lesson_page->exercise.kind : NULL;
        prose_add(page, cue->prose, true);
        if (kind && kind->response == RESPONSE_WORDS)
            page_paragraph(page, ROLE_TYPE, 2, lesson_page->exercise.subject);
        if (cue->task)
            prose_add_marked(page, ROLE_STRONG, "▸", cue->task);
        page_line(page);
    }
}

static void print_lesson(const Lesson *lesson) {
    Page page = {.width = PROSE_WIDTH};
    page_heading(&page, lesson->title);
    prose_add(&page, lesson->summary, true);
    page_line(&page);
    for (size_t i = 0; i < lesson->pages.count; i++) {
        line_format(page_line(&page), ROLE_ACCENT, "Page %zu", i + 1);
        add_lesson_page(&page, &lesson->pages.items[i]);
    }
    line_add(page_line(&page), ROLE_FAINT, "The graphs and the exercises need a terminal.");
    drawing_print_page(&page);
}

static bool teach(const Course *course, bool starts_with_menu, Error *error) {
    Tutor *tutor = tutor_create(course, error);
    if (tutor && starts_with_menu)
        menu_open(tutor->app, 1);
    bool succeeded = tutor && terminal_run(tutor->app, error);
    tutor_free(tutor);
    return succeeded;
}

static int run(const Arguments *arguments) {
    const char *wanted = arguments->operand_count > 0 ? arguments->operands[0] : NULL;
    Course course;
    Error error;
    bool succeeded = course_open(&course, wanted, &error);
    if (succeeded && (arguments_option(arguments, "list") || (!wanted && !terminal_is_present())))
        print_list(&course);
    else if (succeeded && !terminal_is_present())
        print_lesson(&course.lessons.items[course.first]);
    else if (succeeded)
        succeeded = teach(&course, !wanted, &error);
    course_free(&course);
    return succeeded ? EXIT_DONE : command_fail(&error);
}

const Command learn_command = {
    .name = "learn",
    .operands = "[LESSON]",
    .summary = "guided lessons in graph optimisation",
    .description = "LESSON is a number, a name, or the path of a lesson file. Without one, you "
                   "choose from a list. Without a terminal, the lesson's text is printed.",
    .most_operands = 1,
    .options = OPTIONS({"list", NULL, "print the lessons' numbers and names"}),
    .run = run,
};
