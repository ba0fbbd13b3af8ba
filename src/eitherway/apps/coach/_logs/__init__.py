"""Reads the exports of Strong, Hevy and FitNotes."""
