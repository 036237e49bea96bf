"""The servers beside Hearthlink: nginx as the manual sets it up, and Redis over TLS."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import requests

from tests.services import free_port, wait_until

MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"


@contextmanager
def serving(port, *command):
    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(listens, 30)
            yield
        finally:
            process.terminate()


def test_nginx_neither_logs_addresses_nor_spools_bodies(tmp_path):
    (snippet,) = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    port, application = free_port(), socket.create_server(("127.0.0.1", 0))
    snippet = snippet.replace(":8000", f":{application.getsockname()[1]}")
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log error.log; events {} "
        "http { access_log access.log; client_body_temp_path bodies; "
        f"server {{ listen 127.0.0.1:{port};\n{snippet} }} }}"
    )
    with serving(port, "nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"):
        with application, socket.create_connection(("127.0.0.1", port)) as upload:
            head = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900000\r\n\r\n"
            upload.sendall(head + bytes(50_000))
            # A proxy that spooled the body would call the application only once it had it all.
            application.settimeout(10)
            application.accept()[0].close()
        assert requests.get(f"http://127.0.0.1:{port}/search/?q=Quimby").status_code == 502
    assert not [log for log in tmp_path.glob("*.log") if "Quimby" in log.read_text()]


def test_redis_s_certificate_is_checked(tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    names = ("-addext", "subjectAltName=DNS:localhost")
    files = ("-keyout", key, "-out", certificate)
    subprocess.run([*request.split(), *names, *files], check=True, capture_output=True)

    def complaint(url):
        script = "from review.server.celery import app; app.connection_for_read().connect()"
        variables = os.environ | {"REDIS_URL": url, "DJANGO_SETTINGS_MODULE": "review.settings"}
        command = [sys.executable, "-c", script]
        return subprocess.run(command, env=variables, capture_output=True, text=True).stderr

    with serving(
        port,
        *("redis-server", "--bind", "127.0.0.1", "--port", "0", "--tls-port", str(port)),
        *("--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"),
        *("--save", "", "--dir", tmp_path),
    ):
        trusting = f"?ssl_ca_certs={certificate}"
        assert "CERTIFICATE_VERIFY_FAILED" in complaint(f"rediss://localhost:{port}/0")
        assert "mismatch" in complaint(f"rediss://127.0.0.1:{port}/0{trusting}")
        assert complaint(f"rediss://localhost:{port}/0{trusting}") == ""
