"""Kernel matrices: their blocks and products, the PSD check, and explicit feature maps."""
