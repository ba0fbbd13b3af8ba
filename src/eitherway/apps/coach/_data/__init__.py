"""The coach's tables, and the queries on them."""
