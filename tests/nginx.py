"""nginx on loopback, with the manual's own configuration and a certificate made for the test."""

import base64
import hashlib
import os
import shutil
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.manual import blocks
from tests.support import free_port, is_listening, wait_until


@contextmanager
def nginx_before(app_port):
    """Gives the app's `url`, a `tls` context that trusts it, and the `key_hash` by which Chromium can."""
    program = shutil.which("nginx", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    if program is None:
        pytest.skip("needs nginx")
    folder, port, authority = Path("nginx").resolve(), free_port(), trustme.CA()
    folder.mkdir()
    certificate = authority.issue_cert("127.0.0.1")
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "site.pem")

    (site,) = blocks("docs/guides/host-for-a-team.md", "nginx")
    for example, own in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/example.com.pem": "site.pem",
        "/etc/ssl/private/example.com.key": "site.pem",
        "127.0.0.1:8501": f"127.0.0.1:{app_port}",
    }.items():
        assert example in site
        site = site.replace(example, own)
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {scratch}\n{site} }}"
    )

    tls = ssl.create_default_context()
    authority.configure_trust(tls)
    key = x509.load_pem_x509_certificate(certificate.cert_chain_pems[0].bytes()).public_key()
    key_hash = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
    process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        wait_until(lambda: process.poll() is not None or is_listening(port))
        assert process.poll() is None, "nginx refused the configuration"
        yield SimpleNamespace(
            url=f"https://127.0.0.1:{port}/bench", tls=tls, key_hash=base64.b64encode(key_hash).decode()
        )
    finally:
        process.kill()
        process.wait()
