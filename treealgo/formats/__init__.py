"""A tree for programs to read: JSON, SQL and Python."""
