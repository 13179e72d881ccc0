from tests.service.operations import open_store, postgres_url, settings  # noqa: F401
