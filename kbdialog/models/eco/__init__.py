"""ECO: Huang, Quan and Wang (2022), Autoregressive Entity Generation for End-to-End Dialog."""
