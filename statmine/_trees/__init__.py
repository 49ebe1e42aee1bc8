"""What every tree shares: the engine, its methods' interface, conditions and the diagram."""
