"""The model layer: formulas, model frames, encoding, design matrices and least squares."""
