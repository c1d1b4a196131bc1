"""The dialogue schema, the benchmarks, DELEX and RELEX."""
