"""An OpenID Connect provider on loopback: oidc-provider-mock as it is installed, in a process of its own.

To try sign-in by hand, run `make dev` and start the provider, which signs in anyone:

    .venv/identity/bin/oidc-provider-mock \\
        --user-claims '{"sub": "lead", "email": "lead@example.com", "email_verified": true}'

In `secrets.toml`, set `server_metadata_url` to `http://127.0.0.1:9400/.well-known/openid-configuration` and
`redirect_uri` to `http://127.0.0.1:8501/oauth2callback`. Any `client_id` and `client_secret` will do.
"""

import json
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from tests.support import ROOT, free_port, is_listening, wait_until

PROGRAM = ROOT / ".venv/identity/bin/oidc-provider-mock"


@contextmanager
def identity_provider(people):
    """Gives `metadata_url` and `stop()`. `people` maps each subject to its claims."""
    if not PROGRAM.exists():
        pytest.skip("needs the sign-in provider that `make dev` installs")
    port = free_port()
    users = [f"--user-claims={json.dumps({'sub': sub} | claims)}" for sub, claims in people.items()]
    process = subprocess.Popen(
        [PROGRAM, "--port", str(port), *users], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )

    def stop():
        process.kill()
        process.wait()

    try:
        wait_until(lambda: is_listening(port))
        yield SimpleNamespace(metadata_url=f"http://127.0.0.1:{port}/.well-known/openid-configuration", stop=stop)
    finally:
        stop()
