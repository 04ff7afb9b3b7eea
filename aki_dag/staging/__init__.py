"""KDIGO staging of one table, with no warehouse."""
