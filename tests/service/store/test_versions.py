from concurrent.futures import ThreadPoolExecutor

import pytest

from mercer.errors import InvalidInput
from mercer_service.errors import Conflict, NotFound


def test_a_bare_name_means_the_newest_version(store, publish):
    publish(store, "wine", rows=30)
    publish(store, "wine", rows=40)
    assert store.load("wine").version == 2
    assert store.load("wine").model.card.n_samples == 40
    assert store.describe("wine@1").card["n_samples"] == 30


def test_a_version_number_is_never_reused(store, publish):
    publish(store, "wine")
    publish(store, "wine")
    store.delete("wine@2")
    assert publish(store, "wine").version == 3
    store.delete("wine", all_versions=True)
    assert publish(store, "wine").version == 4


def test_concurrent_publishers_get_distinct_versions(open_store, publish):
    stores = [open_store(), open_store()] * 10
    with ThreadPoolExecutor(8) as pool:
        published = list(pool.map(lambda store: publish(store, "wine").version, stores))
    assert sorted(published) == list(range(1, 21))


def test_an_alias_promotes_and_rolls_back(store, publish):
    publish(store, "wine")
    publish(store, "wine")
    for version in 1, 2, 1:
        assert store.set_alias("wine", "live", version).aliases == ("live",)
        assert store.load("wine@live").version == version
    assert store.describe("wine@2").aliases == ()


def test_an_alias_cannot_point_at_nothing(store, publish):
    publish(store, "wine")
    store.set_alias("wine", "live", 1)
    with pytest.raises(NotFound, match="no version 7"):
        store.set_alias("wine", "live", 7)
    assert store.load("wine@live").version == 1


@pytest.mark.parametrize("reference", ["wine@1", "wine@live"])
def test_a_version_in_use_is_deleted_only_after_its_alias(store, publish, reference):
    publish(store, "wine")
    store.set_alias("wine", "live", 1)
    with pytest.raises(Conflict, match="live"):
        store.delete(reference)
    store.delete_alias("wine", "live")
    store.delete("wine@1")
    assert store.models(10).total == 0


def test_deleting_every_version_must_be_asked_for(store, publish):
    publish(store, "wine")
    with pytest.raises(InvalidInput, match="all=true"):
        store.delete("wine")
    with pytest.raises(InvalidInput):
        store.delete("wine@1", all_versions=True)
    assert store.describe("wine").version == 1


def test_deletion_frees_the_disk_and_spares_other_models(store, publish, settings):
    publish(store, "wine")
    publish(store, "wine")
    kept = publish(store, "Wine")
    store.delete("wine", all_versions=True)
    assert [path.stem for path in (settings.data_dir / "models").iterdir()] == [kept.file_id]


def test_lists_come_in_pages(store, publish):
    for name in "c", "a", "b", "b", "b":
        publish(store, name)
    page = store.models(limit=2, offset=1)
    assert (page.total, [(v.name, v.version) for v in page.items]) == (3, [("b", 3), ("c", 1)])
    page = store.versions("b", limit=2)
    assert (page.total, [v.version for v in page.items]) == (3, [1, 2])
    assert store.models(limit=2, offset=10**30).items == []


@pytest.mark.parametrize(
    "reference",
    [
        "",
        "beer",
        "wine@0",
        "wine@2",
        "wine@",
        "wine@old",
        "wine\n",
        "../wine",
        "\0",
        "\ud800",
        f"wine@{10**30}",
    ],
    ids=ascii,
)
def test_what_names_no_model_is_not_found(store, publish, reference):
    publish(store, "wine")
    with pytest.raises(NotFound):
        store.load(reference)


@pytest.mark.parametrize("alias", ["2", "a@b", "a/b", ""])
def test_an_alias_that_could_not_be_referred_to_is_refused(store, publish, alias):
    publish(store, "wine")
    with pytest.raises(InvalidInput, match="`alias`"):
        store.set_alias("wine", alias, 1)
