"""The parts of a report. Each turns a Comparison into blocks and findings."""
