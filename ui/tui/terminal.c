#include "ui/tui/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ui/tui/reload.h"

enum {
    ESCAPE_DELAY = 25, /* milliseconds, like the next */
    FILE_CHECK_DELAY = 1000
};

typedef struct Terminal {
    App *app;
    Style style;
    attr_t attributes[ROLE_COUNT];
    short pairs[ROLE_COUNT];
} Terminal;

/* Signal handlers have no other way to speak. */
static volatile sig_atomic_t pending_signal, lost_pages;

static const struct {
    int code;
    Key key;
} special_keys[] = {
    {KEY_UP, PRESS_UP},
    {KEY_DOWN, PRESS_DOWN},
    {KEY_LEFT, PRESS_LEFT},
    {KEY_RIGHT, PRESS_RIGHT},
    {KEY_PPAGE, PRESS_PAGE_UP},
    {KEY_NPAGE, PRESS_PAGE_DOWN},
    {KEY_HOME, PRESS_HOME},
    {KEY_END, PRESS_END},
    {KEY_BTAB, PRESS_BACK_TAB},
    {KEY_DC, PRESS_DELETE},
    {KEY_BACKSPACE, PRESS_BACKSPACE},
    {KEY_ENTER, PRESS_ENTER},
};

bool terminal_is_present(void) {
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

static void note_signal(int number) {
    pending_signal = number;
}

static void die_cleanly(int number) {
    endwin();
    signal(number, SIG_DFL);
    raise(number);
}

/* A model's file was cut short under its mapping. Zeros stand in for the lost page, on whichever
 * thread, until the model is read again. reload.h keeps them out of any result. */
static void replace_lost_page(int number, siginfo_t *info, void *context) {
    (void)context;
    size_t size = (size_t)getpagesize();
    char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % size;
    if (info->si_code != BUS_ADRERR ||
        mmap(page, size, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        die_cleanly(number);
    lost_pages = true;
}

static void handle_signals(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    static const int faults[] = {SIGSEGV, SIGABRT, SIGFPE, SIGILL};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaction(endings[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &(struct sigaction){.sa_handler = die_cleanly}, NULL);
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO}, NULL);
}

static void choose_looks(Terminal *terminal) {
    bool colour =
        terminal->style.colour && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (Role role = 0; role < ROLE_COUNT; role++) {
        const RoleLook *look = role_look(role);
        Colours colours = COLORS >= 256 ? look->of_256 : look->of_8;
        terminal->attributes[role] = look->bold ? A_BOLD : A_NORMAL;
        if (colour && init_pair((short)(role + 1), colours.foreground, colours.background) == OK)
            terminal->pairs[role] = (short)(role + 1);
        else if (colours.background != DEFAULT_COLOUR)
            terminal->attributes[role] = A_REVERSE;
    }
}

static void paint(const Terminal *terminal, const Grid *grid) {
    for (int y = 0; y < grid->height; y++) {
        for (int x = 0; x < grid->width; x++) {
            Cell cell = grid->cells[y * grid->width + x];
            wchar_t characters[2] = {(wchar_t)style_character(terminal->style, cell.character)};
            cchar_t painted;
            if (cell.character == WIDE_TAIL)
                continue;
            setcchar(&painted, characters, terminal->attributes[cell.role],
                     terminal->pairs[cell.role], NULL);
            mvadd_wch(y, x, &painted);
        }
    }
    refresh();
}

/* Waits for a key or for `other`, and returns whether that one can be read. A terminal that has
 * closed counts as a hang-up. */
static bool wait_for(int other, int milliseconds) {
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN}, {other, POLLIN}};
    poll(sources, COUNT_OF(sources), milliseconds);
    if (sources[0].revents & (POLLHUP | POLLERR | POLLNVAL))
        pending_signal = SIGHUP;
    return sources[1].revents != 0;
}

/* Esc, q and Ctrl-C cancel; other keys are dropped, since they were meant for another screen. */
static bool show_progress(void *context, const Grid *grid) {
    paint(context, grid);
    wait_for(-1, 0);
    bool is_cancelled = pending_signal != 0;
    if (pending_signal == SIGINT)
        pending_signal = 0;
    for (int key; (key = getch()) != ERR;)
        is_cancelled |= key == PRESS_ESCAPE || key == 'q';
    return !is_cancelled;
}

static bool has_lost_page(void *context) {
    (void)context;
    bool has_lost = lost_pages;
    if (has_lost)
        lost_pages = false;
    return has_lost;
}

static bool edit_file(void *context, const char *path, Error *error) {
    (void)context;
    char *arguments[] = {"sh", "-c",         "exec ${VISUAL:-${EDITOR:-vi}} \"$1\"",
                         "sh", (char *)path, NULL};
    pid_t editor;
    int status = -1;
    endwin();
    if (posix_spawn(&editor, "/bin/sh", NULL, NULL, arguments, environ) == 0)
        while (waitpid(editor, &status, 0) < 0 && errno == EINTR)
            continue;
    if (pending_signal == SIGINT || pending_signal == SIGQUIT)
        pending_signal = 0;
    refresh();
    return status == 0 || error_set(error, "The editor failed on %s. Is $EDITOR set?", path);
}

static void handle_mouse(App *app) {
    MEVENT event;
    if (getmouse(&event) != OK)
        return;
    if (event.bstate & BUTTON1_PRESSED)
        app_click(app, event.x, event.y);
    else if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
        app_wheel(app, event.x, event.y, event.bstate & BUTTON4_PRESSED ? -1 : 1);
}

static void handle_key(App *app, wint_t code, bool is_special) {
    if (!is_special && code == PRESS_CONTROL('l'))
        clearok(curscr, TRUE);
    else if (!is_special)
        app_press(app, code == '\b' ? PRESS_BACKSPACE : code == '\r' ? PRESS_ENTER : (Key)code);
    else if (code == KEY_MOUSE)
        handle_mouse(app);
    for (size_t i = 0; is_special && i < COUNT_OF(special_keys); i++)
        if (special_keys[i].code == (int)code)
            app_press(app, special_keys[i].key);
}

static void wait_idly(App *app) {
    if (wait_for(app_start_idle_work(app), FILE_CHECK_DELAY))
        app_work_idly(app);
    reload_if_outdated(app);
}

/* Keys that are already waiting are handled before the screen is painted again. */
static void run(Terminal *terminal) {
    App *app = terminal->app;
    app_resize(app, COLS, LINES);
    while (!app->quit && (!pending_signal || (pending_signal == SIGINT && app->prompt.accept))) {
        wint_t code;
        int kind = get_wch(&code);
        if (COLS != app->grid.width || LINES != app->grid.height)
            app_resize(app, COLS, LINES);
        if (pending_signal == SIGINT && app->prompt.accept) {
            pending_signal = 0;
            app_press(app, PRESS_ESCAPE);
        } else if (kind != ERR) {
            handle_key(app, code, kind == KEY_CODE_YES);
        } else {
            paint(terminal, &app->grid);
            wait_idly(app);
        }
    }
}

bool terminal_run(App *app, Error *error) {
    Terminal terminal = {app, style_detect(stdout)};
    handle_signals();
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen || !tigetstr("cup")) {
        if (screen)
            endwin();
        return error_set(error, "cannot draw on a terminal of type '%s'; is TERM right?",
                         getenv("TERM") ? getenv("TERM") : "");
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY);
    mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    mouseinterval(0);
    choose_looks(&terminal);
    app->host = (Host){&terminal, show_progress, has_lost_page, edit_file};
    run(&terminal);
    app->host = (Host){0};
    endwin();
    delscreen(screen);
    return true;
}

bool tui_show_diff(const Diff *diff, Error *error) {
    App *app = app_create_comparison(diff);
    bool succeeded = terminal_run(app, error);
    app_free(app);
    return succeeded;
}
