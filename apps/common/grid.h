/* The app's grid: the file's or the built-in one, with --cells and --patch on top. */
#ifndef APPS_COMMON_GRID_H
#define APPS_COMMON_GRID_H

#include "common/app.h"

void app_make_grid(app_state *app, const app_desc *desc);

/* Refuses a grid that has no node between two of its walls. */
void app_require_interior(app_state *app);

/* Puts the flag or the element that set the grid's size in front of the failure. Collective. */
void app_blame_grid(app_state *app);

#endif
