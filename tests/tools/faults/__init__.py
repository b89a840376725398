"""Random operations under faults, checked against a model: python -m tests.tools.faults.run."""
