"""Dissimilarities between rows: their kernels, their container and their one reader."""
