"""One client, whichever way it reaches the engine."""

import inspect
import threading

import pytest

from supervisor.engine.commands import Commands
from supervisor.errors import BadInput, NotRunning, Refused, TreeMoved
from supervisor.events import Checkpointed, Prompted
from supervisor.places import Places
from supervisor.rules.state import Alert
from supervisor.service.client import Client, Subscriber
from supervisor.service.host import Host
from supervisor.service.socket_client import SocketClient
from tests.support.agent import GOOD
from tests.support.cli import until
from tests.support.git import write


@pytest.fixture
def host(shop):
    host = Host(Places(shop.root), role="a test", attended=True)
    host.start()
    host.client.catch_up()
    yield host
    host.stop()


@pytest.fixture(params=["in-process", "socket"])
def client(request, host):
    return host.client if request.param == "in-process" else SocketClient(host.places)


def test_the_client_has_every_command_with_the_same_parameters():
    def parameters(method):
        return [(one.name, one.default) for one in inspect.signature(method).parameters.values()]

    for name, command in vars(Commands).items():
        if not name.startswith("_"):
            assert parameters(getattr(Client, name)) == parameters(command), name


def test_an_error_keeps_its_kind_its_cause_and_its_hint(shop, client):
    write(shop.root, {"shop/cart.py": "one"})
    preview = client.preview("specific", "0")
    write(shop.root, {"shop/cart.py": "two"})
    with pytest.raises(TreeMoved):
        client.restore(preview.token)
    with pytest.raises(BadInput) as raised:
        client.preview("specific", "nowhere")
    assert raised.value.cause == "there is no checkpoint nowhere"
    assert "supervisor checkpoints" in raised.value.hint
    with pytest.raises(Refused, match="no longer known"):
        client.failure_report("nobody")
    assert shop.read("shop/cart.py") == "two"


def test_a_subscriber_gets_typed_events_and_has_a_commands_effect_once_it_returns(shop, client):
    frames, events = [], []
    cancel = client.subscribe(Subscriber(frames.append, lambda event, emitted: events.extend([event, *emitted])))
    shop.agent.prompt("Tidy up")
    client.catch_up()
    write(shop.root, {"not UTF-8: \udcff": ""})
    for _ in range(2):
        shop.agent.attempt()
        client.catch_up()
    assert frames[-1].view.proposal.alert.rule == "same-error"
    assert "not UTF-8: \udcff" in [change.path for change in frames[-1].changes.files]
    assert [event.text for event in events if isinstance(event, Prompted)] == ["Tidy up"]
    assert [event.rule for event in events if isinstance(event, Alert)] == ["same-error"]

    client.restore(client.preview("specific", "0").token)
    assert (frames[-1].view.proposal, shop.read("shop/cart.py")) == (None, GOOD)
    cancel()
    client.checkpoint("unseen")
    assert len(client.frame().rows) == len(frames[-1].rows) + 1


def test_a_slow_subscriber_to_events_alone_has_them_once_the_command_returns(shop, client):
    names, returned = [], threading.Event()

    def slowly(event, emitted):
        if isinstance(event, Checkpointed):
            returned.wait(0.3)  # only a command that does not wait for us can end this early
            names.append((event.name, returned.is_set()))

    client.subscribe(Subscriber(on_event=slowly))
    client.checkpoint("mine")
    returned.set()
    assert until(lambda: names) == [("mine", False)]


def test_when_the_engine_stops_a_subscriber_hears_of_it_and_commands_fail(shop):
    host = Host(Places(shop.root), role="a test")
    host.start()
    clients, endings = (host.client, SocketClient(host.places)), []
    for client in clients:
        client.subscribe(Subscriber(on_end=endings.append))
    host.stop()
    until(lambda: len(endings) == 2)
    assert all(isinstance(ending, NotRunning) for ending in endings)
    for client in clients:
        with pytest.raises(NotRunning):
            client.status()


@pytest.mark.parametrize(
    ("command", "arguments"),
    [("_save", {}), ("__init__", {}), ("jump", {}), ("answer", {"choice": "all"}), ("gc", {"now": 1}), ("restore", {})],
)
def test_the_socket_takes_only_the_commands_as_they_are_declared(host, command, arguments):
    with pytest.raises(Refused, match="another version"):
        SocketClient(host.places)._send(command, **arguments)
