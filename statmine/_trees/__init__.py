"""What every tree shares: the engine, methods, the fit and its file, conditions and diagrams."""
