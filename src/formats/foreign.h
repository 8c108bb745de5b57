/* Files that people mistake for a model that graphstep reads: what each is, and what to do. */
#pragma once

#include "src/base/file.h"

/* Fails if the file's first bytes show it to be of another kind, whatever its name. */
bool foreign_check_contents(const MappedFile *file, Error *error);
/* The one part of that which also suits a file of raw weights. */
bool foreign_check_not_pointer(const MappedFile *file, Error *error);
/* Sets the error for a file whose extension no reader claims. */
void foreign_explain_name(const MappedFile *file, Error *error);
