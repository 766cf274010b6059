"""Selvedge, a task runtime for PDE codes on structured grids."""
