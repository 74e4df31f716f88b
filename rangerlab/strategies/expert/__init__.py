"""The Expert: a range is 52 decisions to take or skip, and a small network prices each one."""
