import re
import subprocess
import sys
from pathlib import Path

import jsonschema_rs

from tests.service.samples import LINE

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]


def example_requests(document):
    """Each example of each operation in the order of the page, as arguments for httpx."""
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            values = {"path": {}, "query": {}}
            for parameter in operation.get("parameters", []):
                for example in parameter.get("examples", {}).values():
                    values[parameter["in"]][parameter["name"]] = example["value"]
            content = operation.get("requestBody", {}).get("content")
            for body in content["application/json"]["examples"].values() if content else [{}]:
                sent = {"params": values["query"], "json": body.get("value")}
                yield operation, {"method": method, "url": path.format(**values["path"]), **sent}


def test_every_example_succeeds_in_order_and_again(server):
    document = server.client.get("/openapi.json").json()

    for operation, request in 2 * list(example_requests(document)):
        response = server.client.request(**request)

        assert response.is_success, (request["url"], response.text)
        if response.headers.get("content-type") == "application/json":
            documented = operation["responses"][str(response.status_code)]["content"]
            schema = documented["application/json"]["schema"]
            assert schema
            jsonschema_rs.validate(schema | {"components": document["components"]}, response.json())


def test_the_docs_page_needs_no_other_host(server):
    page = server.client.get("/docs").text

    assets = re.findall(r'(?:src|href)="([^"]+)"', page)

    assert len(assets) == 3
    assert all(asset.startswith("/") and server.client.get(asset).is_success for asset in assets)


def test_generated_requests_get_documented_answers(start_server, tmp_path):
    server = start_server({"MERCER_API_KEY": "key", "MERCER_TIME_LIMIT": 5})
    server.train(**LINE, name="example")
    # Most generated references would otherwise stop at "no such model".
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"body.model" = "example"\n')

    run = subprocess.run(
        [
            Path(sys.executable).with_name("schemathesis"),
            *("run", f"{server.url}/openapi.json", "--header", "Authorization: Bearer key"),
            *("--checks", ",".join(CHECKS), "--phases", "examples,fuzzing"),
            *("--seed", "1", "--max-examples", "25", "--generation-database", "none"),
            *("--exclude-operation-id", "delete_model", "--suppress-health-check", "all"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    assert run.returncode == 0, run.stdout + run.stderr
    assert server.client.get("/ready").is_success
