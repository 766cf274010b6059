/* A folder that the ranks of a test share. Both calls are collective. */
#ifndef TESTS_SUPPORT_FOLDER_H
#define TESTS_SUPPORT_FOLDER_H

/* Its name lasts until the next call. */
const char *make_folder(const char *prefix);
void remove_folder(const char *folder);

#endif
