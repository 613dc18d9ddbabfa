"""Finding leaks in a table or in code, and measuring what they cost."""
