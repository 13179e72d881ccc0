import pytest

from tests.service.samples import csv_part, wine


@pytest.fixture(scope="session")
def wine_model(server):
    """The name of a calibrated model of the wine set."""
    fields = {"target": "cultivar", "probability": "true"}
    response = server.client.post("/train", data=fields, files={"X": csv_part(wine())})
    assert response.status_code == 201, response.text
    return response.json()["name"]
