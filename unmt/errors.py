"""The one exception that the commands print as a single line, with no traceback."""


class UserError(Exception):
    """Something the user can put right. The message names the file, line or setting at fault."""
