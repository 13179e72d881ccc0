"""The public sets, prepared the same way for every library."""

import gzip
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Options

T_SHIRT, SHIRT = 0, 6


@dataclass(frozen=True)
class Split:
    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray

    @classmethod
    def of(cls, X: Any, y: np.ndarray) -> Self:
        """The first 80% of the shuffled rows to fit, and the rest to test."""
        order = np.random.default_rng(0).permutation(len(y))
        fit, test = np.split(order, [len(y) * 4 // 5])
        return cls(X[fit], y[fit], X[test], y[test])

    def head(self, rows: int) -> Self:
        """At most `rows` rows to fit, and as many to test."""
        return type(self)(self.X[:rows], self.y[:rows], self.X_test[:rows], self.y_test[:rows])

    def astype(self, precision: type) -> Self:
        return replace(self, X=self.X.astype(precision), X_test=self.X_test.astype(precision))

    def standardised(self, columns: slice = slice(None)) -> Self:
        X, X_test = self.X.copy(), self.X_test.copy()
        scaler = StandardScaler().fit(X[:, columns])
        for rows in (X, X_test):
            rows[:, columns] = scaler.transform(rows[:, columns])
        return replace(self, X=X, X_test=X_test)


def standard(name: str, options: Options) -> Split:
    """spam, satellite, letter, shuttle, adult, housing or fashion."""
    if name == "fashion":
        with np.load(options.file("fashion.npz")) as arrays:
            return Split.of(arrays["X"] / 255, arrays["y"].astype(int))
    table = pd.read_csv(options.file(f"{name}.csv"), skipinitialspace=True)
    if name == "housing":
        value = table.pop("median_house_value").to_numpy() / 100_000
        return Split.of(_features(table), value).standardised()
    labels = _codes(table.pop("income" if name == "adult" else "label"))
    numbers = slice(table.select_dtypes("number").shape[1])
    return Split.of(_features(table), labels).standardised(numbers)


def a9a(options: Options) -> Split:
    X, y = load_svmlight_file(options.file("a9a.test.libsvm"))
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return Split.of(X, (y > 0).astype(int))


def sms(options: Options) -> Split:
    lines = options.file("sms.tsv").read_text(encoding="utf-8").rstrip("\n").split("\n")[1:]
    labels, texts = zip(*(line.split("\t", 1) for line in lines), strict=True)
    return Split.of(np.array(texts, dtype=object), _codes(labels))


def fashion_mnist(options: Options, classes: tuple[int, ...] = tuple(range(10))) -> Split:
    """The published split of Fashion-MNIST, as pixels / 255."""
    if options.fashion is None:
        raise SystemExit("This suite reads Fashion-MNIST's idx files. Give them as --fashion.")

    def read(name: str, header_bytes: int) -> np.ndarray:
        content = gzip.decompress((options.fashion / f"{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    def part(prefix: str) -> tuple[np.ndarray, np.ndarray]:
        labels = read(f"{prefix}-labels-idx1", 8)
        pixels = read(f"{prefix}-images-idx3", 16).reshape(len(labels), -1)
        wanted = np.isin(labels, classes)
        return pixels[wanted] / 255, labels[wanted].astype(int)

    return Split(*part("train"), *part("t10k"))


def _features(table: pd.DataFrame) -> np.ndarray:
    """Numbers with their gaps filled, then one-hot text."""
    filled = table.fillna(table.median(numeric_only=True))
    return np.ascontiguousarray(pd.get_dummies(filled), dtype=float)


def _codes(labels: Any) -> np.ndarray:
    return np.unique(np.asarray(labels), return_inverse=True)[1]
