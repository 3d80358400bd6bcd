"""One check as a pure function: a job in, an outcome out."""
