from concurrent.futures import ThreadPoolExecutor

import pytest

from mercer_service.errors import Damaged, NotFound
from tests.service.harness import eventually


def test_a_loaded_model_is_then_at_hand(store, publish):
    publish(store, "wine")
    assert store.cached("wine") is None
    loaded = store.load("wine")
    assert eventually(lambda: store.load("wine") and store.cached("wine")) is loaded


def test_many_callers_share_one_copy(store, publish):
    publish(store, "wine")
    with ThreadPoolExecutor(8) as pool:
        copies = list(pool.map(store.load, ["wine", "wine@1"] * 8))
    assert len({id(loaded.model) for loaded in copies}) == 1


def test_the_least_recently_used_model_makes_room(store, open_store, publish):
    for name in "abc":
        publish(store, name)
    size = store.load("a").nbytes
    small = open_store(model_cache_bytes=2 * size)
    for name in "abac":
        small.load(name)
    assert [name for name in "abc" if small.cached(name)] == ["a", "c"]
    assert small.cached_bytes == 2 * size


def test_a_model_above_the_budget_is_kept_alone(store, open_store, publish):
    publish(store, "a")
    publish(store, "b")
    tiny = open_store(model_cache_bytes=1)
    tiny.load("a")
    assert tiny.load("b") is tiny.cached("b")
    assert tiny.cached("a") is None


def test_a_deleted_model_leaves_memory(store, publish):
    publish(store, "wine")
    store.load("wine")
    store.delete("wine@1")
    assert eventually(lambda: store.cached_bytes == 0)


def test_another_process_on_the_machine_sees_each_change_at_once(store, open_store, publish):
    other = open_store()
    for version in range(1, 6):
        publish(store, "wine")
        assert other.load("wine").version == version
        store.set_alias("wine", "live", version)
        assert other.load("wine@live").version == version
    store.delete("wine", all_versions=True)
    assert other.cached("wine@live") is None
    with pytest.raises(NotFound):
        other.load("wine")


def test_another_machine_sees_a_change_through_the_catalogue(store, open_store, publish, settings):
    publish(store, "wine")
    publish(store, "wine")
    store.set_alias("wine", "live", 1)
    # With a beacon of its own, the second store hears as little as one across a network volume.
    (settings.data_dir / "beacon").unlink()
    remote = open_store()
    assert remote.load("wine@live").version == 1
    store.set_alias("wine", "live", 2)
    assert eventually(lambda: remote.load("wine@live").version == 2)


def test_no_load_fails_while_versions_come_and_go(store, open_store, publish):
    publish(store, "wine")
    store.set_alias("wine", "live", 1)
    reader = open_store(model_cache_bytes=1)

    def promote():
        for _ in range(20):
            version = publish(store, "wine").version
            store.set_alias("wine", "live", version)
            store.delete(f"wine@{version - 1}")

    with ThreadPoolExecutor(1) as pool:
        promoting, seen = pool.submit(promote), []
        while not promoting.done():
            seen.append(reader.load("wine@live").version)
        promoting.result()
    assert seen == sorted(seen)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:-20]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"rbf", b"rbg")),
    ],
    ids=["missing", "cut short", "altered"],
)
def test_a_damaged_file_fails_only_its_own_version(store, publish, settings, damage):
    publish(store, "wine")
    path = settings.data_dir / "models" / f"{publish(store, 'wine').file_id}.joblib"
    backup = path.read_bytes()
    damage(path)
    with pytest.raises(Damaged, match=rf"wine@2, models/{path.name}"):
        store.load("wine")
    assert store.load("wine@1").version == 1
    path.write_bytes(backup)
    assert store.load("wine").version == 2
