import email
import email.policy
import socketserver
import threading

import pytest

from bench_core.errors import InputError
from bench_core.targets.notifications import NotSent, check_destinations, send
from tests.support import free_port

TOKEN = "Zq81mLw02XbT77yUaa41"


def test_a_webhook_gets_the_title_and_the_text(provider, monkeypatch):
    hook = provider(lambda request: (200, {}))
    monkeypatch.setenv("HOOK", f"{hook.origin}/alerts/{TOKEN}?team=a%20b&format=long")
    send("HOOK", "Refunds\nfell", "From 92% to 52% <since> Monday.")
    [request] = hook.requests
    assert request.path == f"/alerts/{TOKEN}?team=a+b&format=long"
    assert (request.body["title"], request.body["message"]) == ("Refunds fell", "From 92% to 52% <since> Monday.")


@pytest.mark.parametrize("status", [500, 302, None])
def test_a_failure_is_reported_without_the_address(provider, monkeypatch, caplog, status):
    hook = provider(lambda request: (status, {}, {"Location": "/api/version"}))
    hook.ollama_version = "1"  # The page that the redirect leads to answers 200.
    origin = hook.origin if status else f"http://127.0.0.1:{free_port()}"
    monkeypatch.setenv("HOOK", f"{origin}/{TOKEN}")
    with pytest.raises(NotSent, match=f"HOOK was not delivered.*{status or 'Connection'}") as failure:
        send("HOOK", "Title", "Text")
    assert TOKEN not in str(failure.value) + caplog.text


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                lines = iter(self.rfile.readline, b".\r\n")
                self.server.mail = email.message_from_bytes(b"".join(lines), policy=email.policy.default)
            self.wfile.write(b"250 ok\r\n")


def test_an_email_is_sent(monkeypatch):
    with socketserver.TCPServer(("127.0.0.1", 0), Mailbox) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        port = server.server_address[1]
        monkeypatch.setenv("MAIL", f"mailto://127.0.0.1:{port}?from=bench@example.com&to=team@example.com")
        send("MAIL", "Refunds fell", "From 92% to 52%.")
    assert (server.mail["To"], server.mail["Subject"]) == ("team@example.com", "Refunds fell")
    assert "From 92% to 52%." in server.mail.get_body(("plain",)).get_content()


def test_a_destination_is_a_variable_that_holds_an_address(monkeypatch, caplog):
    monkeypatch.setenv("SLACK", f"https://hooks.slack.com/services/T0000000A/B0000000B/{TOKEN}")
    monkeypatch.setenv("WRONG", f"htps://{TOKEN}")
    check_destinations(["SLACK"])
    for given, cause in (("UNSET", "not set"), ("WRONG", "not hold an address"), (f"https://a/{TOKEN}", "the name of")):
        with pytest.raises(InputError, match=cause) as refusal:
            check_destinations([given])
        assert TOKEN not in str(refusal.value) + caplog.text
    with pytest.raises(NotSent, match="not set"):
        send("UNSET", "Title", "Text")
