"""Check the port of an R script call by call. The other two names serve the code that it writes."""

from r_compat._port.call import random_stream, recorded
from r_compat._port.report import Report, port

__all__ = ["Report", "port", "random_stream", "recorded"]
