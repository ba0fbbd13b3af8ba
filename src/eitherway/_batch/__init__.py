"""Runs a decision over a file or over its log. It prints nothing: messages go to a `warn`.

| To | Call |
| --- | --- |
| Find the decision that `FILE.py:NAME` names | `target.load` |
| Read a file's rows as a decision's arguments | `inputs.open_inputs` |
| Decide those rows, resumably | `backfill.open_backfill` |
| Read a column of answers, or store it as labels | `answers.AnswerReader`, `labels.store_labels` |
| Run logged calls again | `replay.replay_cases`, `trial.try_cases` |
"""
