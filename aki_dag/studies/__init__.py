"""Each study is a declaration over the shared parts: parameters, SQL, train.py, evaluate.py and report.py."""
