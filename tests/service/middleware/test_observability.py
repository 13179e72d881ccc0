import json
from collections import Counter

from prometheus_client.parser import text_string_to_metric_families

from tests.service.harness import eventually
from tests.service.samples import LINE


def samples(server):
    """Each metric's values by their labels."""
    families = text_string_to_metric_families(server.client.get("/metrics").text)
    found = Counter()
    for sample in (sample for family in families for sample in family.samples):
        found[sample.name, *(value for _, value in sorted(sample.labels.items()))] += sample.value
    return found


def logged(server, request_id):
    entries = (json.loads(line) for line in server.log.splitlines() if request_id in line)
    return next(entries, None)


def test_a_request_is_logged_under_the_id_in_its_answer(server):
    request_id = server.client.get("/models/nobody").headers["x-request-id"]

    entry = eventually(lambda: logged(server, request_id))

    assert (entry["path"], entry["status"]) == ("/models/nobody", 404)
    assert (entry["request_id"], entry["code"]) == (request_id, "model_not_found")


def test_only_a_plain_id_is_taken_from_the_caller(server):
    def answered(sent):
        return server.client.get("/health", headers={"X-Request-Id": sent}).headers["x-request-id"]

    assert answered("trace-1") == "trace-1"
    assert answered('"<b>').isalnum()


def test_the_log_is_json_and_holds_no_rows(server):
    secret = "patient-4711"
    name = server.train(X=LINE["X"], y=[secret] * 3 + ["other"] * 3)["name"]
    server.client.post("/train", json={"X": [[0], [1]], "y": [secret, secret]})
    refused = server.client.post(f"/predict?{secret}", json={"model": name, "X": [[secret]]})

    eventually(lambda: logged(server, refused.headers["x-request-id"]))

    assert secret in refused.text
    assert secret not in server.log
    assert all("level" in json.loads(line) for line in server.log.splitlines())


def test_paths_cannot_multiply_the_series(server):
    for path in ("/models/unheard-of", "/unheard-of"):
        server.client.get(path)

    found = samples(server)

    assert found["mercer_requests_total", "GET", "/models/{ref}", "404"] >= 1
    assert "unheard-of" not in str(found)


def test_metrics_add_up_over_workers(start_server):
    server = start_server({"MERCER_JOB_WORKERS": 1}, ["--workers", "2"])
    eventually(lambda: server.log.count("Application startup complete") == 2)
    server.client.headers["Connection"] = "close"
    name = server.train(**LINE)["name"]
    for _ in range(40):
        server.predict(name, [[0], [9]])

    eventually(lambda: samples(server)["mercer_requests_total", "POST", "/predict", "200"] == 40)

    for found in (samples(server) for _ in range(10)):
        assert found["mercer_request_duration_seconds_count", "POST", "/predict"] == 40
        assert found["mercer_predictions_total",] == 80
        assert found["mercer_jobs", "succeeded"] == 1
