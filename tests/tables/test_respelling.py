"""A category or a class that was typed in several ways is one, unless it looks like a code."""

import pytest

import mercer
from tests.training.samples import refused, warning_codes


def train(cells, labels):
    return mercer.train([{"x": at, "kind": cell} for at, cell in enumerate(cells)], labels)


def test_spellings_of_a_category_give_the_clean_model():
    labels = [0, 0, 1, 1] * 2
    typed = ["Male", "MALE", "Female", "female.", "Male", "Ｍａｌｅ", "Female", "Female"]
    model, clean = train(typed, labels), train(["Male", "Male", "Female", "Female"] * 2, labels)
    query = [{"x": 1, "kind": cell} for cell in typed]
    assert (
        model.answer(query, scores=True).scores == clean.answer(query, scores=True).scores
    ).all()
    assert model.card.features[1].categories == ["Female", "Male"]
    assert warning_codes(model.card) == ["merged_spellings"]


def test_spellings_of_a_class_take_the_commonest():
    labels = ["yes", "Yes", "yes", None, "no", "no", "NO"]
    model = mercer.train([[0], [1], [2], [5], [8], [9], [10]], labels)
    assert model.card.classes == ["no", "yes"]
    assert "merged_spellings" in warning_codes(model.card)
    assert model.evaluate([[0], [9]], ["YES", "No"]).metrics.accuracy == 1


@pytest.mark.parametrize("codes", [["A", "a", "b"], ["AABB", "AaBb", "aabb"]])
def test_codes_that_differ_in_case_stay_apart(codes):
    card = train(codes * 3, codes * 3).card
    assert card.classes == card.features[1].categories == codes
    assert set(warning_codes(card)) == {"similar_spellings"}


def test_measurements_with_a_unit_are_not_taken_for_classes():
    with refused("ambiguous_task", "unit"):
        mercer.train([[n] for n in range(40)], [f"{n}.5 kg" for n in range(40)])
