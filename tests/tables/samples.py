"""One small table, the ways to save it, and what it encodes to."""

import numpy as np
import pandas as pd

from mercer.tables import Encoder, Labels, as_table, read_table


def frame(rows=60):
    random = np.random.default_rng(0)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 400, rows), "D")
    table = pd.DataFrame(
        {
            "size": random.normal(40, 9, rows).round(2),
            "mass": random.integers(900, 9000, rows),
            "city": random.choice(["Zürich", "São Paulo", "New York"], rows),
            "sold": random.choice([True, False], rows),
            "day": days.strftime("%Y-%m-%d"),
            "label": random.choice(["a", "b"], rows),
        }
    )
    table.loc[5, "size"] = np.nan
    return table


def read(text, name="table.csv"):
    return read_table(text.encode() if isinstance(text, str) else text, name)


def learnt(table, target="label"):
    """The unscaled vectors and the labels that a model would be trained on."""
    features = table.drop([target])
    rows, _ = Encoder.learn(features, scale="none").encode(features)
    labels = Labels(table.column(target))
    return rows.vectors.tolist(), labels.classes[labels.codes].tolist()


def vectors(encoder, query):
    return encoder.encode(as_table(query))[0].vectors.tolist()


def kinds(table, **options):
    return {column.name: column.kind for column in Encoder.learn(table, **options).report}
