# The lessons are built into the program: each file becomes a row of its name and its text.
LESSON_TEXTS := $(BUILD)/generated/lessons.inc

$(LESSON_TEXTS): $(sort $(wildcard lessons/*.lesson)) lessons
	@mkdir -p $(@D)
	for file in $(filter %.lesson,$^); do \
		echo "{\"$${file##*/}\","; sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $$file; echo "},"; \
	done >$@

$(BUILD)/ui/learn/course.o: $(LESSON_TEXTS)
