/* A lesson file is a run of sections. Each has a heading at the left margin, and indented lines. */
#include "ui/learn/lesson.h"

typedef struct Section {
    int line;
    const char *keyword, *argument;
    const char *body; /* as in the file */
} Section;

typedef struct Reader {
    Lesson *lesson;
    Scene scene;
    Error *error;
} Reader;

static const char blanks[] = " \t";

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

/* The line without the blanks at its end. */
static const char *copy_line(Arena *arena, const char *line) {
    size_t length = strcspn(line, "\n");
    while (length > 0 && strchr(blanks, line[length - 1]))
        length--;
    return arena_substring(arena, line, length);
}

/* Without comments, the first line's indent, and blank lines at either end. */
static const char *dedent(Arena *arena, const char *body) {
    Text text = {0};
    size_t indent = 0, length = 0;
    for (; *body; body = next_line(body)) {
        const char *line = copy_line(arena, body);
        if (*line == '#' || (!*line && !length))
            continue;
        indent = length ? indent : strspn(line, blanks);
        text_format(&text, "%s\n", line + MIN(indent, strspn(line, blanks)));
        length = *line ? text.length - 1 : length;
    }
    text_truncate(&text, length);
    return text_finish(&text, arena);
}

/* The body on the lines that it has in the file, so that the engine's errors point into that. */
static const char *keep_in_place(Arena *arena, const Section *section) {
    Text text = {0};
    for (int line = 0; line < section->line; line++)
        text_append(&text, "\n");
    text_append(&text, section->body);
    return text_finish(&text, arena);
}

static bool read_title(Reader *reader, const Section *section) {
    Lesson *lesson = reader->lesson;
    if (lesson->title)
        return error_set(reader->error, "a file holds one lesson");
    lesson->title = section->argument;
    lesson->summary = dedent(&lesson->arena, section->body);
    return *lesson->title || error_set(reader->error, "'lesson' needs a title after it");
}

static bool read_model(Reader *reader, const Section *section) {
    Lesson *lesson = reader->lesson;
    reader->scene = (Scene){lesson->path, keep_in_place(&lesson->arena, section)};
    return true;
}

static bool read_rules(Reader *reader, const Section *section) {
    reader->scene.rules = keep_in_place(&reader->lesson->arena, section);
    return reader->scene.model ||
           error_set(reader->error, "'rules' belongs after the model that they run on");
}

static bool read_cue(Reader *reader, const Section *section) {
    Arena *arena = &reader->lesson->arena;
    Cue cue = {.prose = dedent(arena, section->body), .line = section->line};
    const char *last = strrchr(cue.prose, '\n');
    last = last ? last + 1 : cue.prose;
    if (*last == '>') {
        cue.task = last + 1 + strspn(last + 1, blanks);
        cue.prose = arena_substring(arena, cue.prose, (size_t)(last - cue.prose));
    }
    if (*cue.prose == '>' || strstr(cue.prose, "\n>"))
        return error_set(reader->error, "only the last line of a text may start with '>'");
    if (!situation_parse(arena, section->argument, &cue.situation, reader->error))
        return false;
    LIST_PUSH(&LIST_LAST(&reader->lesson->pages).cues, cue);
    return true;
}

static bool read_page(Reader *reader, const Section *section) {
    if (!reader->scene.model)
        return error_set(reader->error, "a page needs a 'model' somewhere above it");
    LIST_PUSH(&reader->lesson->pages, (LessonPage){reader->scene});
    return read_cue(reader, section) &&
           situation_require_start(&LIST_LAST(&reader->lesson->pages).cues.items[0].situation,
                                   reader->error);
}

static bool read_exercise(Reader *reader, const Section *section) {
    Arena *arena = &reader->lesson->arena;
    LessonPage *page = &LIST_LAST(&reader->lesson->pages);
    if (page->exercise.kind)
        return error_set(reader->error, "a page has one exercise; start another page");
    page->exercise_line = section->line;
    return exercise_parse(arena, section->argument, dedent(arena, section->body), &page->exercise,
                          reader->error);
}

static bool read_hint(Reader *reader, const Section *section) {
    LessonPage *page = &LIST_LAST(&reader->lesson->pages);
    LIST_PUSH(&page->hints, dedent(&reader->lesson->arena, section->body));
    return page->exercise.kind || error_set(reader->error, "a hint belongs after an 'ask'");
}

static const struct SectionKind {
    const char *keyword;
    bool (*read)(Reader *reader, const Section *section);
    bool takes_argument, needs_body, is_on_page;
} section_kinds[] = {
    {"lesson", read_title, .takes_argument = true},
    {"model", read_model, .needs_body = true},
    {"rules", read_rules, .needs_body = true},
    {"page", read_page, .takes_argument = true, .needs_body = true},
    {"when", read_cue, .takes_argument = true, .needs_body = true, .is_on_page = true},
    {"ask", read_exercise, .takes_argument = true, .is_on_page = true},
    {"hint", read_hint, .needs_body = true, .is_on_page = true},
};

static const struct SectionKind *find_section_kind(const char *keyword, Error *error) {
    Nearest nearest = {keyword};
    for (size_t i = 0; i < COUNT_OF(section_kinds); i++) {
        if (string_equal(section_kinds[i].keyword, keyword))
            return &section_kinds[i];
        nearest_consider(&nearest, section_kinds[i].keyword);
    }
    if (nearest.best)
        nearest_fail(&nearest, "heading", error);
    else
        error_write(error, "'%s' is not a heading; the lines under one are indented", keyword);
    return NULL;
}

static bool read_section(Reader *reader, const Section *section) {
    Error *error = reader->error;
    if (!reader->lesson->title && !string_equal(section->keyword, "lesson"))
        return error_set(error, "a lesson starts with 'lesson TITLE', at the left margin");
    const struct SectionKind *kind = find_section_kind(section->keyword, error);
    if (!kind)
        return false;
    if (*section->argument && !kind->takes_argument)
        return error_set(error, "'%s' stands alone; its text goes on the next line", kind->keyword);
    if (kind->needs_body && !*dedent(&reader->lesson->arena, section->body))
        return error_set(error, "'%s' needs indented lines under it", kind->keyword);
    if (kind->is_on_page && reader->lesson->pages.count == 0)
        return error_set(error, "'%s' needs a 'page' somewhere above it", kind->keyword);
    return kind->read(reader, section);
}

/* Moves `at` on to the next heading, and counts the lines. */
static Section take_section(Arena *arena, const char **at, int *line) {
    const char *heading = copy_line(arena, *at), *body = next_line(*at);
    size_t length = strcspn(heading, blanks);
    Section section = {(*line)++, arena_substring(arena, heading, length),
                       heading + length + strspn(heading + length, blanks)};
    for (*at = body; **at && strchr(" \t\n#", **at); *at = next_line(*at))
        ++*line;
    section.body = arena_substring(arena, body, (size_t)(*at - body));
    return section;
}

bool lesson_parse(Lesson *lesson, const char *path, const char *source, Error *error) {
    *lesson = (Lesson){0};
    lesson->path = arena_string(&lesson->arena, path);
    Reader reader = {lesson, .error = error};
    int line = 1;
    for (; *source == '#' || (*source && !*copy_line(&lesson->arena, source)); line++)
        source = next_line(source);
    while (*source) {
        Section section = take_section(&lesson->arena, &source, &line);
        if (!read_section(&reader, &section))
            return error_add_context(error, "%s:%d", path, section.line);
    }
    return lesson->pages.count > 0 ||
           error_set(error, "%s:%d: the file ends before any 'page'", path, MAX(line - 1, 1));
}

static bool check_names(const LessonPage *page, Session *session, int *line, Error *error) {
    for (size_t i = 0; i < page->cues.count; i++) {
        *line = page->cues.items[i].line;
        if (!situation_check(&page->cues.items[i].situation, session, error))
            return false;
    }
    *line = page->exercise_line;
    return !page->exercise.kind || exercise_check(&page->exercise, &page->scene, session, error);
}

static bool check_page(const LessonPage *page, Error *error) {
    Session *session = scene_open(&page->scene, NULL, error);
    int line = page->cues.items[0].line;
    if (!session && scene_error_has_line(&page->scene, error))
        return false;
    if (!session)
        scene_strip_error(&page->scene, error);
    bool is_sound = session && check_names(page, session, &line, error);
    session_free(session);
    return is_sound || error_add_context(error, "%s:%d", page->scene.path, line);
}

bool lesson_check(const Lesson *lesson, Error *error) {
    for (size_t i = 0; i < lesson->pages.count; i++)
        if (!check_page(&lesson->pages.items[i], error))
            return false;
    return true;
}

void lesson_free(Lesson *lesson) {
    for (size_t i = 0; i < lesson->pages.count; i++) {
        LIST_FREE(&lesson->pages.items[i].cues);
        LIST_FREE(&lesson->pages.items[i].hints);
    }
    LIST_FREE(&lesson->pages);
    arena_free(&lesson->arena);
}
