"""The one exception that the commands print as a single line, with no traceback."""


class UserError(Exception):
    """Something the user can put right. The message names the file, line or setting at fault."""


def first_line(error: BaseException) -> str:
    """As much of a library's error as a UserError has room for."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
