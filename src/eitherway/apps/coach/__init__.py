"""A lifter's workout for today and a brief for every week, from code and an LLM side by side.

Each function returns what its command prints as JSON. Bad input raises
`eitherway.plugin.Problem`, and a file or store that cannot be used `OSError`.
`lifter` is a name, and by default the first lifter.
"""

from eitherway.apps.coach._api import export_sets, import_log, plan_workout, weekly_brief

__all__ = ["export_sets", "import_log", "plan_workout", "weekly_brief"]
