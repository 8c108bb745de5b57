#include "ui/tui/reload.h"

#include "ui/tui/actions.h"
#include "ui/tui/screen.h"

static const char *find_changed_file(const Model *model) {
    for (size_t i = 0; i < model->files.count; i++)
        if (file_has_changed(model->files.items[i]))
            return model->files.items[i]->path;
    return NULL;
}

/* The path of the file at fault, or NULL. */
static const char *find_outdated(App *app) {
    const char *path = find_changed_file(app->model);
    if (!path && app->diff)
        path = find_changed_file(app->diff->before);
    app->is_outdated |=
        (app->host.has_lost_page && app->host.has_lost_page(app->host.context)) || path;
    return path || !app->is_outdated ? path : app->model->path;
}

bool reload_require_current(App *app, Error *error) {
    const char *path = find_outdated(app);
    return !path || error_set(error, "%s changed on disk after it was read.", path);
}

/* A file that could not be read is tried again only once it has changed again. */
static bool is_worth_reading(App *app, const char *path) {
    struct stat now = {.st_size = -1};
    stat(path, &now);
    bool is_new = now.st_size != app->unreadable.st_size ||
                  now.st_mtim.tv_sec != app->unreadable.st_mtim.tv_sec ||
                  now.st_mtim.tv_nsec != app->unreadable.st_mtim.tv_nsec;
    app->unreadable = now;
    return is_new;
}

void reload_if_outdated(App *app) {
    const char *path = find_outdated(app);
    if (!path || !app->session || !is_worth_reading(app, path))
        return;
    Arena arena = {0};
    const char *name = arena_string(&arena, path_file_name(path));
    bool has_error = app->message.length > 0 && app->message_role == ROLE_REMOVED;
    const char *earlier = has_error ? arena_format(&arena, "%s\n", text_string(&app->message)) : "";
    bool is_read = whatif_apply(app, &app->session->setup);
    const char *outcome = arena_string(&arena, text_string(&app->message));
    app_say(app, app->message_role, "%s%s changed on disk, and %s %s", is_read ? earlier : "", name,
            is_read ? "was read again." : "cannot be read again:", outcome);
    arena_free(&arena);
    screen_draw(app);
}
