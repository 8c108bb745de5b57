/* The table of commands, and the way from a command line to one of them. */
#pragma once

#include "ui/cli/command.h"

/* Ends with NULL. The first is what `graphstep MODEL` runs. */
extern const Command *const commands[];
/* Those of every command that loads a model, of one that reports, and of all. */
extern const Option model_options[], report_options[], general_options[];

/* Returns the exit status. */
int commands_run(int count, char **words);

/* For --help: of one command, or of the program for NULL. */
void help_print(Text *text, const Command *command);
