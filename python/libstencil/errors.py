"""The exceptions that libstencil raises."""


class Error(Exception):
    """Any failure. A refused call changes nothing."""


class ArgumentError(Error, ValueError):
    """A bad argument."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device lacks the memory."""
