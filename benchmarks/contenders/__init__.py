"""One module for each library under test.

A function that is named after a workload in `harness/workloads.py` is a case. It takes the texts,
prepares all that it can, and returns the job to time, which gives each text's verdict.
"""
