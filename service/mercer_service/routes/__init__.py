"""The endpoints, in the order that lets each example in the docs build on those before it."""

from mercer_service.routes import columns, inference, jobs, kernels, models, predict, probes, train

ROUTERS = [
    train.router,
    columns.router,
    predict.router,
    kernels.router,
    jobs.router,
    inference.router,
    models.router,
    probes.router,
]
