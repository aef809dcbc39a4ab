"""Stories that the memory's tests share."""

from supervisor.memory import claims
from supervisor.places import Places
from supervisor.verify import ChecklistItem, checklist
from tests.support.agent import bad

CART, TEST = "shop/cart.py", "tests/test_cart.py"
FIX_LINE = "    return -(-sum(prices) * (100 - discount) // 100)"
FIXED = f"def total(prices, discount=0):\n{FIX_LINE}\n"
BROKEN = bad(2)
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def stuck(shop):
    """Two attempts fail."""
    return shop.agent.prompt().passes().attempt().attempt()


def solved(shop):
    return stuck(shop).says("Round the total up.").writes(CART, FIXED).passes()


def notices(shop, rule):
    return [notice.text for notice in shop.view.notices if notice.rule == rule]


def told(shop):
    return " ".join(message.text for message in shop.engine.state.outbox)


def tell(root, action, **fields):
    return claims.tell(Places(root), {"action": action, "agentId": "backend-dev", **fields})


def regressions(shop, **options):
    items = checklist(Places(shop.root), shop.engine.state.config, ChecklistItem("tests", "pass", ""), **options)
    return next(item for item in items if item.id == "regressions")
