import pytest

from tests.support.agent import GOOD


@pytest.fixture
def supervised(shop):
    """Two failed attempts, a manual answer, the halt, a rollback and the fix. The agent then deletes its log."""
    agent = shop.start().agent
    agent.prompt().passes().attempt().attempt()
    shop.commands.answer("manual")
    agent.attempt()
    shop.roll_back()
    agent.says("Back to integers.").writes("shop/cart.py", GOOD + "# simple enough\n").passes()
    shop.stop()
    agent.log.unlink()
    return shop
