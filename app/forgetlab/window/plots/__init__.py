"""Charts on screen, drawn with pyqtgraph."""
