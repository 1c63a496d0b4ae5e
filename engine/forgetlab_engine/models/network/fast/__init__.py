"""Learning pattern by pattern, in fused vector kernels."""
