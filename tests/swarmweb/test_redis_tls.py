"""rediss://, against a real Redis on loopback whose certificate names only localhost."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

CONNECT = """
from swarmweb.celery import app
app.connection_for_write().ensure_connection(max_retries=0).channel()
"""

pytestmark = pytest.mark.skipif(
    not (shutil.which("redis-server") and shutil.which("openssl")), reason="needs Redis and openssl"
)


@pytest.fixture
def port(tmp_path):
    certify = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem "
        "-out cert.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = (
        f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no "
        "--tls-cert-file cert.pem --tls-key-file key.pem"
    )
    with subprocess.Popen(serve.split(), cwd=tmp_path, stdout=subprocess.PIPE, text=True) as redis:
        try:
            assert any("Ready to accept" in line for line in redis.stdout)
            yield port
        finally:
            redis.kill()


@pytest.mark.slow
def test_the_certificate_must_be_trusted_and_name_the_host(port, tmp_path):
    def connect(host, query=""):
        environment = os.environ | {"REDIS_URL": f"rediss://{host}:{port}/0{query}"}
        command = [sys.executable, "-c", CONNECT]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    trusting = f"?ssl_ca_certs={tmp_path}/cert.pem"
    assert "CERTIFICATE_VERIFY_FAILED" in connect("localhost").stderr
    assert "mismatch" in connect("127.0.0.1", trusting).stderr
    assert connect("localhost", trusting).returncode == 0
