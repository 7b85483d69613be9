"""The parts of the benchmark against PyFR."""
