"""`secrets`: credentials on added lines. Stricter than masking, which may hide a little too much at no cost."""

import re

from supervisor.analysis.change import ChangedFile, finding
from supervisor.events import Finding
from supervisor.lazy_regex import lazy
from supervisor.masking import Secret, find_secrets, looks_random, mask
from supervisor.paths import is_prose, is_source, is_test, suffix

_STAND_IN = lazy(
    r"example|sample|dummy|fake|placeholder|change[_-]?(?:me|this)|your[_-]|redacted|xxx|todo|replace|^test|^my[_-]?[psak]"
    r"|^(?:pass|password|passwd|pwd|secret|token|postgres|root|admin|user|guest)$",
    re.IGNORECASE,
)


def judge(change: ChangedFile) -> list[Finding]:
    if not change.after.exists or (change.after.is_binary and not is_source(change.path)):
        return []
    text = change.after.text
    findings: dict[int, Finding] = {}
    masked: list[str] = []
    number, counted, key_line = 1, 0, -1
    for secret in find_secrets(text):
        number += text.count("\n", counted, secret.start)
        counted = secret.start
        continues_key = secret.kind == "private key" and number <= key_line + 1
        key_line = number if secret.kind == "private key" else key_line
        if continues_key or number in findings or not _is_real(secret, text, change.path) or number not in change.added:
            continue
        masked = masked or mask(text).split("\n")
        detail = f"{secret.kind} on line {number}: {masked[number - 1]}"
        findings[number] = finding("secrets", change.path, detail, f"line {number}", number)
    return list(findings.values())


def _is_real(secret: Secret, text: str, path: str) -> bool:
    value = text[secret.start : secret.end]
    if secret.sure:
        return True
    if _STAND_IN.search(value):
        return False
    if is_test(path) or is_prose(path) or suffix(path) in ("example", "sample", "template"):
        return looks_random(value, 20)
    if (
        not is_source(path)
        or suffix(path) in ("sh", "bash")
        or secret.kind in ("password in a URL", "authorization header")
    ):
        return len(value) >= 4
    # In code only a literal can be a secret, and one that spells a field's name is not.
    is_name = re.fullmatch(r"[A-Za-z_.:-]+", value) and re.search(r"(?i)passw|secret|key|token", value)
    return text[secret.start - 1] in "\"'" and len(value) >= 6 and not (is_name and secret.kind != "password")
