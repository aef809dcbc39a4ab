"""Wherever a text is cut, what is left of a secret is still masked on the way out."""

import base64
import random

import pytest

from supervisor.outgoing import shareable
from supervisor.text import head, head_and_tail, one_line

RANDOM = random.Random(1)
KEY = [base64.b64encode(RANDOM.randbytes(48)).decode() for _ in range(30)]
WORD = base64.b32encode(RANDOM.randbytes(400)).decode()
SECRETS = {
    "token": (f"ghp_{WORD[:36]}", [WORD[:36]]),
    "url": (f"postgres://shop:{WORD[:20]}@db.shop.net", [WORD[:20]]),
    "setting": (f'password = "{WORD[:20]}"', [WORD[:20]]),
    "web token": (f"eyJ{WORD[:500]}.{WORD[500:560]}.{WORD[560:]}", [WORD]),
    "key": ("\n+".join(["-----BEGIN RSA PRIVATE KEY-----", *KEY, "-----END RSA PRIVATE KEY-----"]), KEY),
}


@pytest.mark.parametrize("cut", [one_line, head, lambda text, limit: head_and_tail(text, 2 * limit)])
@pytest.mark.parametrize("name", SECRETS)
def test_no_piece_of_a_secret_outlives_a_cut(name, cut):
    secret, values = SECRETS[name]
    pieces = {value[at : at + 6] for value in values for at in range(len(value) - 5)}
    text = f"it was {secret} and {'so on ' * 700}to {secret} at last"
    for limit in range(5, len(secret) + 20, 1 + len(secret) // 60):
        shown = shareable(cut(text, limit))
        assert not [piece for piece in pieces if piece in shown], limit


def test_text_with_no_secret_is_cut_as_it_is():
    assert one_line("the token is\nmissing from the header", 17) == "the token is mis…"
    assert head_and_tail("abcdefghij", 4) == "ab\n[… 6 characters cut …]\nij"
