import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.masking import MASK, mask

# Tokens are put together here so that no scanner takes this file for a leak.
BODY = "q7Lm2Xv9" * 5
KEY_LINES = ["MIIEow" + BODY, "ZmFrZQ" + BODY, "dGFpbA=="]
KEY = "\n".join(["-----BEGIN RSA PRIVATE" + " KEY-----", *KEY_LINES, "-----END RSA PRIVATE KEY-----"])
TOKENS = [
    "AKIA" + "Q7LM2XV9" * 2,
    *(prefix + BODY for prefix in ["ghp_", "github_pat_", "glpat-", "sk-ant-api03-", "sk-", "sk_live_", "xoxb-"]),
    *(prefix + BODY for prefix in ["AIza", "npm_", "hf_", "pypi-Ag"]),
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
]
SETTINGS = [
    "PASSWORD=«p@ss(word)1» make",
    "password=«Sup3r.Secret»",
    "API_KEY: «abcdefgh»",
    "Authorization: Bearer «abcdefghij»",
    '"token": "«abcdefghijklmnopqrstuv»"',
    "psql postgres://shop:«s3cr3t»@db/shop",
    "redis://:«p@ss»@cache:6379",
    "password=«hunter2»",
    "host=db password=«swordfish» user=shop",
    "password=«secret»",
    "export API_KEY=«abcdef»",
    "GITHUB_TOKEN=«abcdef» gh pr list",
    "AWS_SECRET_ACCESS_KEY=«wJalr/K7MD+bPx9» aws s3 ls",
    "aws_secret_access_key = «wJalr/K7MD+bPx9»",
    'DB_PASSWORD = "«correct horse battery»"',
    "client_secret: '«abcdefgh»'",
    '{"apiKey": "«abc123»", "n": 1}',
    'api_key: str = "«abc123»"',
    "db:\n  password: «swordfish»\n  port: 5432",
    "mysql --password «Tr0ub4dor» shop",
    "GET /orders?access_token=«a1b2c3d4»&page=2",
    "curl -H 'Authorization: Bearer «abc.def-123»' x",
    '{"Authorization": "Basic «dXNlcjpwYXNz»"}',
    "curl -u admin:«letmein» http://localhost",
    "password=\x1b[1m«hunter2»\x1b[0m",
    'token = "«a1b2c3d4e5',
]
ORDINARY = [
    "Send Authorization: Bearer tokens, or use bearer authentication.",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "FAILED tests/test_auth.py::test_password_reset[token=expired] - assert 401 == 200",
    "tests/test_auth.py::test_login[password=short] PASSED",
    "test_reset_password: failed",
    "--- PASS: TestToken (0.00s)",
    "error: invalid password: expired",
    "src/secret:12:3: undefined name",
    "def login(user: str, password: str, token: Token | None = None):",
    "connect(user=user, password=password, api_key=key)",
    "self.password = password",
    "password = os.environ['DB_PASSWORD']",
    "const token = await getToken();",
    "api_key=settings.API_KEY",
    "if password == other:",
    "API_KEY=$API_KEY PASSWORD=${PASSWORD} make",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    'headers["Authorization"] = f"Bearer {token}"',
    "Authorization: Bearer <token>",
    '"password": "Enter your password"',
    'input("password: ") + name + "!"',
    "max_tokens=4096 token_count: 1234567 key=value",
    "SyntaxError: Unexpected token: '}'",
    "PWD=/home/dev/shop",
    "https://example.com:8080/a@b git@github.com:shop/cart.git",
    "sk-learn-compatible-estimator-name task-0123456789abcdef0123",
    'if pem.startswith("-----BEGIN PRIVATE KEY-----"):\n    return load_the_private_key_from(pem)',
]


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("around", ["{}", "got '{}' back", "line\\n{}", "\x1b[31m{}\x1b[0m", "-{}"])
def test_a_provider_s_token_is_masked_wherever_it_stands(token, around):
    assert mask(around.format(token)) == around.format(MASK)


@pytest.mark.parametrize("marked", SETTINGS)
def test_only_the_value_of_a_setting_is_masked(marked):
    before, _, rest = marked.partition("«")
    value, _, after = rest.partition("»")
    assert mask(before + value + after) == before + MASK + after
    assert mask(before + MASK + after) == before + MASK + after


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_and_code_are_left_alone(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "text",
    [
        KEY,
        "+" + KEY.replace("\n", "\n+"),
        json.dumps({"private_key": KEY}),
        KEY.replace("\n", " "),
        "\n".join(f"  {number}\t{line}" for number, line in enumerate(KEY.split("\n"), 1)),
        KEY.partition("dGF")[0],
    ],
    ids=["plain", "in a diff", "in JSON", "on one line", "numbered", "cut short"],
)
def test_a_private_key_is_masked_line_by_line(text):
    masked = mask(text + "\nthe next words stay")
    assert not any(line in masked for line in KEY_LINES)
    assert masked.count("\n") == text.count("\n") + 1
    assert masked.endswith("\nthe next words stay")


def test_masked_json_is_still_json():
    text = json.dumps({"output": 'sent {"password": "hunter2"}\nAPI_KEY=abc123\ndone'})
    assert json.loads(mask(text)) == {"output": f'sent {{"password": "{MASK}"}}\nAPI_KEY={MASK}\ndone'}


PIECES = [*TOKENS, *ORDINARY, KEY, "password", "API_KEY", "=", ": ", '"', "\n", " ", "hunter2", "://a:", "@b", "İ"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_masking_keeps_the_lines_and_needs_one_pass(text):
    masked = mask(text)
    assert masked.count("\n") == text.count("\n")
    assert mask(masked) == masked


def test_secrets_that_touch_are_both_masked():
    assert mask(f"{TOKENS[0]}--password hunter2") == f"{MASK}--password {MASK}"
