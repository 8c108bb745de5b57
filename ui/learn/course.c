#include "ui/learn/course.h"

static const struct {
    const char *file, *source;
} builtin_lessons[] = {
#include "lessons.inc"
};

static bool add_lesson(Course *course, const char *path, const char *source, Error *error) {
    LIST_PUSH(&course->lessons, (Lesson){0});
    return lesson_parse(&LIST_LAST(&course->lessons), path, source, error);
}

static bool open_file(Course *course, const char *path, Error *error) {
    Arena arena = {0};
    const char *source = file_read_text(&arena, path, error);
    bool is_open = source && add_lesson(course, path, source, error) &&
                   lesson_check(&course->lessons.items[0], error);
    arena_free(&arena);
    return is_open;
}

Label course_name_lesson(const Lesson *lesson) {
    const char *name = path_file_name(lesson->path);
    name += strspn(name, "0123456789-");
    Label label;
    snprintf(label.text, sizeof label.text, "%.*s", (int)strcspn(name, "."), name);
    return label;
}

static bool find_lesson(Course *course, const char *wanted) {
    char *end;
    size_t number = strtoul(wanted, &end, 10);
    for (course->first = 0; course->first < course->lessons.count; course->first++)
        if (string_equal(course_name_lesson(&course->lessons.items[course->first]).text, wanted) ||
            (!*end && number == course->first + 1))
            return true;
    return false;
}

bool course_open(Course *course, const char *wanted, Error *error) {
    *course = (Course){0};
    for (size_t i = 0; i < COUNT_OF(builtin_lessons); i++)
        if (!add_lesson(course, builtin_lessons[i].file, builtin_lessons[i].source, error))
            return false;
    if (!wanted || find_lesson(course, wanted))
        return true;
    course_free(course);
    if (strpbrk(wanted, "/.") || path_exists(wanted))
        return open_file(course, wanted, error);
    return error_set(error,
                     "there is no lesson '%s'; give a number from 1 to %zu, a name that "
                     "`graphstep learn --list` shows, or a file",
                     wanted, COUNT_OF(builtin_lessons));
}

void course_free(Course *course) {
    for (size_t i = 0; i < course->lessons.count; i++)
        lesson_free(&course->lessons.items[i]);
    LIST_FREE(&course->lessons);
    course->first = 0;
}
