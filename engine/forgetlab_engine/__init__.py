"""The simulation engine behind Forgetlab's window, command line and Python API."""

__version__ = "0.2.0"
