"""The error that a person is meant to read."""


class Problem(Exception):
    """Bad input. Its message names the cause and the fix, and is all that the user sees.

    A command prints it and exits with 2. A page shows it with status 400.
    """
