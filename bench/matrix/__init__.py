"""The benchmark matrix: its rows, the files of each job, and how each engine is timed on it."""
