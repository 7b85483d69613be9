"""The parts of bench_operators.py."""
