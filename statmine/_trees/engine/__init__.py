"""The tree engine: arrays in, arrays out, with the criterion as its one point of variation."""
