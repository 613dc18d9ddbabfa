"""Find the leaks in a notebook by running it. Read the files in this order.

program.py       rewrites the notebook, so that each call, index and operator passes through the recorder
rows.py          says which rows of its inputs an operation's result holds
record.py        what a run leaves behind: steps, fits, predictions and scorings
calls.py         says what a call means: a split, a fit, a prediction or a score
recorder.py      runs the program once, and passes each call on to the next two
tables.py        records the steps that read, change and split tables
models.py        records fits, predictions and scores
surroundings.py  gives the program its files and seeds, and leaves out its plots
splits.py        decides which rows are test rows
observed.py      the leaks that the first run shows: overlap, resampling and fitted transformers
alterations.py   alters the test rows' features or labels
blame.py         compares an altered run with its control, step by step
experiments.py   runs the program again on those, and names the statements whose results changed
reuse.py         finds what the test labels chose
audited.py       copies, groups and giveaways, by the audit's checks
findings.py      the result
examination.py   all of it in turn, up to the verdict
tracer.py        does that in a guarded process
"""
