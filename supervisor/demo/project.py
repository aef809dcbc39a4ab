"""The demo's little shop, and the edits that its agent tries."""

GOOD = "    return subtotal - subtotal * discount // 100\n"
WRONG = (
    ("A multiplier reads better.", "    return int(subtotal * (1 - discount / 100))\n"),
    ("That truncates. I'll round instead.", "    return round(subtotal * (100 - discount) / 100)\n"),
    ("Floats are the trouble. I'll use integers.", "    return subtotal * (100 - discount) // 100\n"),
    ("I'll take the discount off item by item.", "    return sum(p * (100 - discount) // 100 for p in prices)\n"),
)
RIGHT = (
    "The discount has to round down, so the total rounds up.",
    "    return -(-subtotal * (100 - discount) // 100)\n",
)
TASK = "Simplify the discount calculation and keep the tests passing"
CART = "shop/cart.py"
TEST_COMMAND = "python -m unittest"


def cart(last_line: str) -> str:
    return f'''def total(prices, discount=0):
    """The sum of prices in cents, less a percentage."""
    subtotal = sum(prices)
{last_line}'''


SHIPPING = """def shipping(total):
    if total >= 5000:
        return 0
    else:
        return 490
"""
LABELS = """def price(cents):
    return "$" + str(cents // 100) + "." + str(cents % 100).zfill(2)


def items(number):
    if number == 1:
        return "1 item"
    return str(number) + " items"
"""
# Good work, which a rollback would throw away with the bad: what the agent says, the file, the old and the new.
TIDYING = (
    (
        "First some tidying.",
        "shop/shipping.py",
        SHIPPING.partition("\n")[2],
        "    return 0 if total >= 5000 else 490\n",
    ),
    ("", "shop/labels.py", '"$" + str(cents // 100) + "." + str(cents % 100).zfill(2)', 'f"${cents / 100:.2f}"'),
    ("", "shop/labels.py", 'str(number) + " items"', 'f"{number} items"'),
)
ROUNDING = '''"""Rounding for money."""


def to_cents(amount):
    return round(amount)
'''
FILES = {
    ".gitignore": "__pycache__/\n.venv/\n",
    "shop/__init__.py": "",
    CART: cart(GOOD),
    "shop/labels.py": LABELS,
    "shop/shipping.py": SHIPPING,
    "tests/__init__.py": "",
    "tests/test_cart.py": """import unittest

from shop.cart import total


class Cart(unittest.TestCase):
    def test_empty(self):
        self.assertEqual(total([]), 0)

    def test_sum(self):
        self.assertEqual(total([250, 750]), 1000)

    def test_discount(self):
        self.assertEqual(total([999], discount=10), 900)
""",
}
