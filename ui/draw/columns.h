/* Shares a row's width among its columns. Each has a full and a brief form of its text. */
#pragma once

#include "src/base/memory.h"

typedef enum ColumnKind {
    COLUMN_LABEL, /* in brief, without the shapes of weights */
    COLUMN_NAME,  /* without the scope that all rows share */
    COLUMN_TYPE,  /* without "f32" */
    COLUMN_COUNT
} ColumnKind;

typedef enum Form {
    FORM_FULL,
    FORM_BRIEF,
    FORM_COUNT
} Form;

typedef struct Column {
    int wanted[FORM_COUNT];
    Form form;
    int width; /* 0 if there is no room for it */
} Column;

/* Chooses each column's form and width, so that with a space between them they fit `room`. */
void columns_fit(Column columns[COLUMN_COUNT], int room);
