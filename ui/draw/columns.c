#include "ui/draw/columns.h"

enum {
    BRIEF = -1
};

/* Columns give way in this order: down to a width, or to their brief form. */
static const struct {
    ColumnKind kind;
    int least;
} concessions[] = {
    {COLUMN_LABEL, 56}, {COLUMN_NAME, BRIEF}, {COLUMN_NAME, 48},     {COLUMN_TYPE, 32},
    {COLUMN_LABEL, 34}, {COLUMN_NAME, 28},    {COLUMN_LABEL, BRIEF}, {COLUMN_LABEL, 26},
    {COLUMN_NAME, 14},  {COLUMN_TYPE, BRIEF}, {COLUMN_TYPE, 20},     {COLUMN_LABEL, 20},
    {COLUMN_NAME, 10},  {COLUMN_LABEL, 14},   {COLUMN_TYPE, 18},     {COLUMN_NAME, 5},
    {COLUMN_NAME, 0},   {COLUMN_TYPE, 12},    {COLUMN_TYPE, 0},      {COLUMN_LABEL, 1},
};

static int find_excess(const Column columns[COLUMN_COUNT], int room) {
    int total = -1;
    for (ColumnKind kind = 0; kind < COLUMN_COUNT; kind++)
        total += columns[kind].width + (columns[kind].width > 0);
    return total - room;
}

void columns_fit(Column columns[COLUMN_COUNT], int room) {
    for (ColumnKind kind = 0; kind < COLUMN_COUNT; kind++) {
        columns[kind].form = FORM_FULL;
        columns[kind].width = columns[kind].wanted[FORM_FULL];
    }
    for (size_t i = 0; i < COUNT_OF(concessions) && find_excess(columns, room) > 0; i++) {
        Column *column = &columns[concessions[i].kind];
        int least = concessions[i].least;
        if (least == BRIEF) {
            column->form =
                column->wanted[FORM_BRIEF] < column->wanted[FORM_FULL] ? FORM_BRIEF : FORM_FULL;
            column->width = MIN(column->width, column->wanted[FORM_BRIEF]);
        } else if (column->width > least) {
            column->width = least ? MAX(least, column->width - find_excess(columns, room)) : 0;
        }
    }
    for (ColumnKind kind = 0; kind < COLUMN_COUNT; kind++) {
        Column *column = &columns[kind];
        int spare = MAX(-find_excess(columns, room), 0);
        if (column->width > 0)
            column->width = MIN(column->width + spare, column->wanted[column->form]);
    }
    /* Even if the widest name has no brief form, the others should not be cut for their scope. */
    if (columns[COLUMN_NAME].width < columns[COLUMN_NAME].wanted[FORM_FULL])
        columns[COLUMN_NAME].form = FORM_BRIEF;
}
