"""What people's answers change: the same input at once, and similar ones at the next fit."""
