"""Backpropagation networks. `settings` lists the methods, and each has a file of its own."""
