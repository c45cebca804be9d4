"""Errors whose message is meant for the user: one line that names the thing and the cause."""


class ProfiloError(Exception):
    """Something that Profilo was asked to do cannot be done."""


class InputError(ProfiloError):
    """A file, an argument or a setting is refused."""


class ModelError(ProfiloError):
    """The model gave no usable answer."""
