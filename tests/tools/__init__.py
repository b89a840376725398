"""Benchmarks, training, generators, and the fault and fuzz runs. The tests stand outside."""
