"""Split data, resample and tune models, on R's seed."""

__all__: list[str] = []
