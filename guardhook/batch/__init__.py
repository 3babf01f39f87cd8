"""Judging datasets: with one evaluator (`single`), or with a policy (`reports`)."""
