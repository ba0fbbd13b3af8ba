"""Reaches SQLite or PostgreSQL, and keeps the schema up to date."""
