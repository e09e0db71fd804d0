#include "top_text.h"

#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { REFRESH_MS = 250, WIDE_COLUMNS = 100, ESCAPE = 27, DELETE = 127 };
enum { ROW_TITLE, ROW_BAR, ROW_PARTS, ROW_TOTALS, ROW_TABS, ROW_HEADING, ROW_FIRST_LINE };

typedef struct {
    Selection selection;
    bool typing; /* the filter */
    int first_line;
} Screen;

static const short PART_COLORS[PART_COUNT] = {COLOR_GREEN, COLOR_RED,     COLOR_YELLOW,
                                              COLOR_CYAN,  COLOR_MAGENTA, COLOR_BLUE};

static int table_height(void) {
    return MAX(LINES - ROW_FIRST_LINE - 1, 0);
}

/* A long text runs on into the next row, so rows are drawn from the top and cleared first. */
static bool start_row(int row) {
    return move(row, 0) == OK && clrtobot() == OK;
}

static void add_text(const char *text, attr_t attributes) {
    attrset(attributes);
    addstr(text);
    attrset(A_NORMAL);
}

static void put_row(int row, const char *text, attr_t attributes) {
    if (start_row(row)) {
        addstr(text);
        mvchgat(row, 0, -1, attributes, 0, NULL);
    }
}

/* The whole width is all cores. Letters tell the parts apart where there is no colour. */
static void draw_bar(const Live *live) {
    const Breakdown *dump = &live->dump;
    double cores = (double)MAX(strtol(run_fact(&live->facts, "cores"), NULL, 10), 1);
    double full_ns = MAX(MAX(cores * (double)dump->wall_ns, (double)dump->process_cpu_ns), 1);
    int width = COLS - 2;
    int drawn = 0;
    double sum_ns = 0;
    addch('[');
    for (int part = 0; part < PART_COUNT; part++) {
        sum_ns += (double)dump->part_cpu_ns[part];
        for (; drawn < width && drawn + 0.5 <= width * sum_ns / full_ns; drawn++) {
            addch(has_colors() ? '|' | COLOR_PAIR(part + 1) | A_BOLD : (chtype)PART_NAMES[part][0]);
        }
    }
    mvaddch(ROW_BAR, COLS - 1, ']');
}

static void draw_top(const Live *live, const Selection *selection) {
    put_row(ROW_TITLE, top_title(live).text, A_BOLD);
    if (start_row(ROW_BAR)) {
        draw_bar(live);
    }
    if (start_row(ROW_PARTS)) {
        for (int part = 0; part < PART_COUNT; part++) {
            add_text(top_part(live, part).text, COLOR_PAIR(part + 1));
        }
    }
    put_row(ROW_TOTALS, top_totals(live).text, A_NORMAL);
    if (start_row(ROW_TABS)) {
        for (View view = 0; view < VIEW_COUNT; view++) {
            add_text(VIEW_NAMES[view], view == selection->view ? A_BOLD | A_UNDERLINE : A_DIM);
            addstr("  ");
        }
        printw(" by %s", SORT_NAMES[selection->sort]);
        if (selection->filter[0] != '\0') {
            printw(", with \"%s\"", display_name(selection->filter).text);
        }
    }
    put_row(ROW_HEADING, top_heading(selection->view, COLS < WIDE_COLUMNS).text, A_REVERSE);
}

static attr_t emphasis(const Line *line) {
    if (strcmp(line->state, "spent") == 0) {
        return COLOR_PAIR(PART_GC + 1) | A_BOLD;
    }
    return line->cpu_ns == 0 ? A_DIM : A_NORMAL;
}

static bool draw(const Live *live, Screen *screen, Reason *reason) {
    size_t count = 0;
    const Line **lines = live_select(live, &screen->selection, &count);
    if (lines == NULL) {
        return refuse(reason, "%s", strerror(ENOMEM));
    }
    draw_top(live, &screen->selection);
    screen->first_line = MAX(MIN(screen->first_line, (int)count - table_height()), 0);
    for (int i = 0; i < table_height() && start_row(ROW_FIRST_LINE + i); i++) {
        if (screen->first_line + i < (int)count) {
            const Line *line = lines[screen->first_line + i];
            add_text(top_line(live, screen->selection.view, COLS < WIDE_COLUMNS, line).text,
                     emphasis(line));
        }
    }
    free(lines);
    if (LINES > ROW_FIRST_LINE && start_row(LINES - 1)) {
        if (screen->typing) {
            printw("Filter: %s_", display_name(screen->selection.filter).text);
        } else {
            add_text("q quit  t/p/a threads, pools, accounts  s sort  / filter  arrows scroll",
                     A_DIM);
        }
    }
    refresh();
    return true;
}

static void edit_filter(Screen *screen, int key) {
    char *filter = screen->selection.filter;
    size_t length = strlen(filter);
    if (key == '\n' || key == KEY_ENTER || key == ESCAPE) {
        screen->typing = false;
        length = key == ESCAPE ? 0 : length;
    } else if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
        length = length > 0 ? utf8_prefix_length(filter, length, length - 1) : 0;
    } else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof screen->selection.filter) {
        filter[length++] = (char)key;
    }
    filter[length] = '\0';
}

/* False to quit. */
static bool take_key(Screen *screen, int key) {
    Selection *selection = &screen->selection;
    if (screen->typing || key == ESCAPE) {
        edit_filter(screen, key);
        return true;
    }
    for (View view = 0; view < VIEW_COUNT; view++) {
        if (key == VIEW_NAMES[view][0]) {
            selection->view = view;
        }
    }
    switch (key) {
    case '\t':
        selection->view = (selection->view + 1) % VIEW_COUNT;
        break;
    case 's':
        selection->sort = (selection->sort + 1) % SORT_COUNT;
        break;
    case '/':
        screen->typing = true;
        break;
    case KEY_DOWN:
    case KEY_UP:
        screen->first_line += key == KEY_DOWN ? 1 : -1;
        return true;
    case KEY_NPAGE:
    case KEY_PPAGE:
        screen->first_line += key == KEY_NPAGE ? table_height() : -table_height();
        return true;
    case KEY_RESIZE:
        return true;
    default:
        break;
    }
    screen->first_line = 0;
    return key != 'q';
}

/* Without this, getch would fail at once for ever, and the loop would spin. */
static bool terminal_is_gone(void) {
    struct pollfd input = {.fd = STDIN_FILENO};
    return poll(&input, 1, 0) > 0;
}

static void set_up_terminal(void) {
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    set_escdelay(50);
    timeout(REFRESH_MS);
    if (has_colors()) {
        start_color();
        use_default_colors();
        for (int part = 0; part < PART_COUNT; part++) {
            init_pair((short)(part + 1), PART_COLORS[part], -1);
        }
    }
}

bool top_run_screen(Live *live, Selection selection, Reason *reason) {
    setlocale(LC_CTYPE, "");
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    if (terminal == NULL) {
        return refuse(reason, "the terminal type in TERM is unknown; set TERM=xterm or use --once");
    }
    set_up_terminal();
    Screen screen = {.selection = selection};
    bool healthy = true;
    for (int key = ERR; healthy && (key == ERR ? !terminal_is_gone() : take_key(&screen, key));) {
        healthy = live_update(live, reason) && draw(live, &screen, reason);
        key = getch();
    }
    endwin();
    delscreen(terminal);
    return healthy;
}
