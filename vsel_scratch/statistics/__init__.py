"""Class separability, the paper's test and comparisons across datasets."""
