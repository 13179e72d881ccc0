"""The usual way to serve a scikit-learn model: FastAPI, pydantic lists and a joblib file."""

import os

import joblib
import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel


class Rows(BaseModel):
    X: list[list[float]]


def create_app() -> FastAPI:
    model = joblib.load(os.environ["MODEL_FILE"])
    app = FastAPI()

    # On one process `async` is the faster form, since it saves the hop to a thread.
    @app.post("/predict")
    async def predict(rows: Rows) -> dict[str, list[str]]:
        return {"predictions": model.predict(np.array(rows.X)).tolist()}

    return app
