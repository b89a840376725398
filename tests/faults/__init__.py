"""Random operations under faults, checked against a model: python -m tests.faults.run."""
