"""The errors and the warning that Tercet raises. Each message names a cause and a remedy."""


class TercetError(ValueError):
    """Something that the user can put right. The command line prints it and exits with 2."""


class DataError(TercetError):
    """A table cannot be read, or cannot be used as asked."""


class ParameterError(TercetError):
    """A setting or option has no meaning."""


class LimitError(TercetError):
    """The input is larger than one of the stated limits."""


class DivergenceError(TercetError):
    """A network's weights grew without bound."""


class ModelFileError(TercetError):
    """A model file is damaged, altered or from a newer Tercet."""


class ExportError(TercetError):
    """A model cannot be exported, or its export disagrees with it."""


class TercetWarning(UserWarning):
    """A note on work that went ahead. The command line prints it on standard error."""
