"""Pure functions from data to styled text: plots, tables and reports."""
