"""What can go wrong when asking R."""


class RError(RuntimeError):
    """R signalled an error, crashed or ran out of time."""


class RUnavailableError(RuntimeError):
    """No working R was found, or it could not be installed."""


class RWarning(UserWarning):
    """A warning signalled by R."""
