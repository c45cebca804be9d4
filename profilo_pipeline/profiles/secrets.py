"""Masking credentials in text, before any of it reaches a table, a log or a prompt."""

import re
from typing import Any

_TOKENS = re.compile(
    r"\b(?:hf_[A-Za-z0-9]{20,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}"
    r"|sk-[\w-]{20,}|xox[abprs]-[\w-]{10,}|AKIA[A-Z0-9]{16})"
)
# "token" alone is a unit in these logs ("time per token: 12"), so it counts only at the end of a
# longer name or before a value that is no figure.
_ASSIGNMENTS = re.compile(
    r"""(?ix)
    ( (?:secret(?:_access)?(?:_key)?|passw(?:or)?d|api[_-]?key|access[_-]?key) (?:["']?[ \t]*[=:][ \t]*["'\[]*)
    | token ["']?[ \t]*[=:][ \t]*["']? (?=[\w./+-]{16})(?![\d.e+-]+\b[^\w-])
    | --(?:hf-token|token|api-key|password)[ ]+
    | bearer[ ]+(?=[\w.~+/-]{12})
    | ://[^/\s:@]{1,100}: (?=[^/\s@]{1,200}@)
    ) [^\s"',@\]]+"""
)
MASK = "[masked]"


def mask(text: str) -> str:
    return _TOKENS.sub(MASK, _ASSIGNMENTS.sub(rf"\1{MASK}", text))


def without_secret(name: str, value: Any) -> Any:
    named = f"{name}="
    return mask(named + value).removeprefix(named) if isinstance(value, str) else value
