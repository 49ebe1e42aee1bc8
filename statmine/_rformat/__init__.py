"""R's values and their serialization, for `statmine.io` and r_compat."""
