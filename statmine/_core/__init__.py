"""What every method shares: input checks, errors, result display, threads and compilation."""
