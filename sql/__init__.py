"""The SQL files, code lists and source declarations, shipped as the package `aki_dag.sql`."""
