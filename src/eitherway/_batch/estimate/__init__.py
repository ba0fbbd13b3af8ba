"""Works out what learning would save, from a file of past answers alone.

`sample` reads the file, `answer_type` finds the decision that it implies, and `report` runs the
learner over it. `wording`, `starter` and `page` put the result into words, code and HTML.
"""
