"""arXiv has no flag for a withdrawal: authors announce it in the comment or in the abstract."""

import re

_PAPER = r"(?:paper|article|manuscript|submission|preprint|work|draft|note|version)s?"
_IS_WITHDRAWN = r"(?:(?:has|have|is|was|been|being|now|hereby|temporarily)\ )*(?:withdrawn|retracted)\b"

# Papers also speak of withdrawn drugs, theorems and other papers, so the subject has to be this one.
_NOTICE = re.compile(
    rf"""
      \bthis\ {_PAPER}\ {_IS_WITHDRAWN}
    | (?:^|[.;:]\ )\W*(?:this|(?:the\ )?{_PAPER})\ {_IS_WITHDRAWN}
    | (?:^|[.;:]\ )\W*(?:withdrawn|retracted)(?:$|\ ?[.,;:!()\]-]|\ (?:by|due|because|for|as|since|pending)\b)
    | \b(?:withdraw|withdrawing|withdrawn|withdrew|retract)\ (?:this|our|my|the)\ {_PAPER}\b
    """,
    re.IGNORECASE | re.VERBOSE,
)


def announces_withdrawal(text: str) -> bool:
    return _NOTICE.search(" ".join(text.split())) is not None
