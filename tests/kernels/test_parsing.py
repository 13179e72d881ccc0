import pytest
from pydantic import BaseModel, ValidationError

from mercer.errors import InvalidInput, LimitExceeded
from mercer.kernels import AnyKernel, Rbf, Sum, for_classes, parse_kernel, text_columns
from mercer.limits import limits


class Request(BaseModel):
    kernel: AnyKernel


def nested(depth):
    kernel = "rbf"
    for _ in range(depth - 1):
        kernel = {"type": "sum", "kernels": [kernel]}
    return kernel


def test_a_name_an_object_and_a_value_are_the_same_kernel():
    assert parse_kernel("rbf") == parse_kernel({"type": "rbf"}) == parse_kernel(Rbf()) == Rbf()
    assert Request(kernel={"type": "sum", "kernels": ["rbf"]}).kernel == Sum(kernels=[Rbf()])


@pytest.mark.parametrize(
    ("written", "place", "remedy"),
    [
        ("gaussian", "kernel", "Choose from linear, poly, rbf"),
        ({"gamma": 1}, "kernel", "needs a `type`"),
        ({"type": ["rbf"]}, "kernel", "needs a `type`"),
        ({"type": "rbf", "gamma": -1}, "kernel.gamma", "greater than 0 or 'scale'"),
        ({"type": "rbf", "degree": 2}, "kernel.degree", "takes type, gamma, sigma"),
        ({"type": "rbf", "columns": ["a"]}, "kernel", "use `features`"),
        ({"type": "spectrum", "length": 0}, "kernel.length", "greater than or equal to 1"),
        ({"type": "subsequence", "decay": 2}, "kernel.decay", "less than or equal to 1"),
        ({"type": "sum", "kernels": []}, "kernel.kernels", "at least 1"),
        ({"type": "sum", "kernels": ["rbf", "no"]}, "kernel.kernels.1", "'no' is not a kernel"),
        ({"type": "sum", "kernels": ["precomputed"]}, "kernel.kernels.0", "Combine the matrices"),
        ({"type": "sum", "kernels": ["rbf"], "weights": [-1]}, "kernel.weights.0", "equal to 0"),
        ({"type": "sum", "kernels": ["rbf"], "weights": [1, 2]}, "kernel", "one value for each"),
        ({"type": "sum", "kernels": ["rbf"], "weights": [0]}, "kernel", "above 0"),
        ({"type": "product", "kernels": ["rbf"], "weights": [1]}, "kernel.weights", "no such"),
        ({"type": "cluster", "degree": 2}, "kernel", "no effect"),
        ({"type": "cluster", "graph": {}}, "kernel.graph", "no such field"),
        ({"type": "manifold", "base": {"type": "poly", "degree": 0}}, "kernel.base.degree", "1"),
    ],
)
def test_a_wrong_kernel_gets_one_error_that_names_the_field(written, place, remedy):
    with pytest.raises(InvalidInput, match=f"^`{place}`: .*{remedy}"):
        parse_kernel(written)
    with pytest.raises(ValidationError) as caught:
        Request(kernel=written)
    assert [".".join(map(str, error["loc"])) for error in caught.value.errors()] == [place]


def test_nesting_and_parts_are_limited():
    assert parse_kernel(nested(limits().max_kernel_depth)).type == "sum"
    for depth in (limits().max_kernel_depth + 1, 5000):
        with pytest.raises(LimitExceeded, match="MERCER_MAX_KERNEL_DEPTH"):
            parse_kernel(nested(depth))
    with pytest.raises(LimitExceeded, match="MERCER_MAX_KERNEL_PARTS"):
        parse_kernel({"type": "sum", "kernels": ["rbf"] * limits().max_kernel_parts})


def test_the_schema_offers_a_name_or_an_object():
    names, objects = Request.model_json_schema()["properties"]["kernel"]["anyOf"]
    assert "rbf" in names["enum"]
    assert objects["discriminator"]["mapping"]["sum"] == "#/$defs/Sum"


@pytest.mark.parametrize(
    ("written", "valid"),
    [
        ({"type": "poly", "coef0": -1}, False),
        ({"type": "sum", "kernels": ["rbf", "sigmoid"]}, False),
        ({"type": "sum", "kernels": ["rbf", "sigmoid"], "weights": [1, 0]}, True),
        ({"type": "product", "kernels": ["chi2", nested(3)]}, True),
        ({"type": "product", "kernels": ["chi2", "sigmoid"]}, False),
        ({"type": "manifold", "base": "sigmoid"}, False),
        ({"type": "cluster", "base": "sigmoid"}, True),
        ("precomputed", False),
    ],
)
def test_validity_follows_from_the_parameters_and_the_parts(written, valid):
    assert parse_kernel(written).is_mercer is valid


def test_defaults_and_text_columns_are_found_in_nested_parts():
    inner = {"type": "product", "kernels": ["cluster", {"type": "spectrum", "columns": ["note"]}]}
    kernel = parse_kernel({"type": "sum", "kernels": [inner, {"type": "rbf", "columns": ["a"]}]})
    assert for_classes(kernel, 4).kernels[0].kernels[0].components == 4
    assert text_columns(kernel) == {"note"}
