"""What pydantic found wrong with a person's input, in words that say how to correct it."""

from pydantic_core import ErrorDetails

ONE_LINE = r"^[^\x00\n]*$"
TEXT = r"^[^\x00]*$"
BRIEF_NAME = r"^[A-Za-z][A-Za-z0-9_-]{0,63}$"
CATALOG_NAME = r"^\w[\w .-]{0,63}$"
AGENT_URL = r"^$|^https?://[^\s@?#]{1,500}$"

BY_PATTERN = {
    ONE_LINE: "Give one line of plain text",
    TEXT: "Give plain text, with no null character",
    BRIEF_NAME: "Use up to 64 letters, digits, hyphens and underscores, and start with a letter",
    CATALOG_NAME: "Use up to 64 letters, digits, spaces, dots, hyphens and underscores, "
    "and start with a letter or a digit",
    AGENT_URL: "Give an http or https address with no login, query or spaces",
}
BY_TYPE = {
    "missing": "This is required",
    "extra_forbidden": "There is no such field",
    "greater_than": "Give a number above {gt:,}",
    "greater_than_equal": "Give {ge:,} or more",
    "less_than": "Give a number below {lt:,}",
    "less_than_equal": "Give {le:,} or less",
    "string_too_long": "Use at most {max_length:,} characters",
    "too_long": "Give at most {max_length:,}",
    "too_short": "Give at least {min_length:,}",
    **dict.fromkeys(("int_parsing", "int_from_float", "int_type"), "Give a whole number"),
    **dict.fromkeys(
        ("float_parsing", "float_type", "decimal_parsing", "decimal_type", "finite_number"),
        "Give a number, such as 2 or 0.5",
    ),
}


def in_plain_words(fault: ErrorDetails) -> str:
    """One sentence, without its full stop."""
    kind, context = fault["type"], fault.get("ctx", {})
    if kind == "string_pattern_mismatch":
        return BY_PATTERN.get(context["pattern"], "This is not in the expected form")
    if kind in ("literal_error", "enum"):
        return "Choose " + str(context["expected"]).replace("'", "")
    if kind == "string_too_short" and context["min_length"] == 1:
        return BY_TYPE["missing"]
    if kind in BY_TYPE:
        return BY_TYPE[kind].format(**context)
    return fault["msg"].removeprefix("Value error, ").removesuffix(".")
