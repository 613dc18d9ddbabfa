"""The study: its plan, runner and store, and the analysis into tidy tables."""
