/* The lessons on offer: those built into the program, or one from a teacher's file. */
#pragma once

#include "ui/learn/lesson.h"

typedef struct Course {
    LIST(Lesson) lessons;
    size_t first; /* the one that was asked for */
} Course;

/* `wanted` is a built-in lesson's number or name, a file's path, or NULL. Free it either way. */
bool course_open(Course *course, const char *wanted, Error *error);
void course_free(Course *course);
/* "fusion", for the file 04-fusion.lesson. */
Label course_name_lesson(const Lesson *lesson);
