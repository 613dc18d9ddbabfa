"""Losses, the MLP and its backprop, plain SGD, the Numba kernel and the gradient check."""
