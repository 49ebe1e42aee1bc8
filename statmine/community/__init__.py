"""Differences between communities: distances, permutation tests and ordinations."""

__all__: list[str] = []
