"""Today's workout for squat, bench or deadlift, from a formula and an LLM side by side.

Each function returns what its command prints with `--json`. Bad input raises
`eitherway.plugin.Problem`. `lifter` is a name, and by default the first lifter.
"""

from eitherway.apps.coach._api import export_sets, import_log, plan_workout

__all__ = ["export_sets", "import_log", "plan_workout"]
