import subprocess

import pytest

from tests.service.harness import MERCER, problem
from tests.service.samples import LINE

OPEN = ["/", "/docs", "/openapi.json", "/health", "/ready", "/v2/health/ready"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "localhost.rebound.example"},
    ],
)
def test_without_a_key_other_sites_are_refused(server, headers):
    problem(server.client.post("/train", json=LINE, headers=headers), 403)
    problem(server.client.get("/models", headers=headers), 403)


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1", "[::1]:8000"])
def test_the_servers_own_page_is_let_in_under_any_local_name(server, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}

    assert server.client.get("/models", headers=headers).status_code == 200


def test_a_link_from_another_site_opens_the_docs(server):
    assert server.client.get("/docs", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200


def test_off_loopback_all_but_probes_and_pages_need_the_generated_key(start_server):
    server = start_server(args=["--host", "0.0.0.0"])
    printed = subprocess.run([MERCER, "key"], env=server.env, capture_output=True, text=True)
    key = printed.stdout.strip()

    for path, operations in server.client.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            status = server.client.request(method, path).status_code
            assert status == (401 if operation.get("security") else 200), path
    assert all(server.client.get(path).status_code == 200 for path in OPEN)
    for wrong in ["Bearer", "Bearer wrong", f"Basic {key}", f"Bearer {key[:-1]}", b"Bearer \xff"]:
        response = server.client.get("/models", headers={"Authorization": wrong})
        assert "mercer key" in problem(response, 401)["detail"]
        assert response.headers["www-authenticate"] == "Bearer"
    proxied = {"Authorization": f"Bearer {key}", "Host": "mercer.example"}
    assert server.client.get("/models", headers=proxied).status_code == 200
    assert (server.data_dir / "api-key").stat().st_mode & 0o077 == 0
    assert key not in server.log
