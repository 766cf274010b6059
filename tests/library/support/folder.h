/* A folder that the ranks of a test share. Making and removing it are collective. */
#ifndef TESTS_SUPPORT_FOLDER_H
#define TESTS_SUPPORT_FOLDER_H

/* Its name lasts until the next call. */
const char *make_folder(const char *prefix);
void remove_folder(const char *folder);

/* Makes the folders on the way too. */
void write_text_in(const char *folder, const char *name, const char *text);

#endif
