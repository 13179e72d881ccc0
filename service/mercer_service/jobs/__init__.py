"""Training as jobs: recorded first, run in worker processes, and taken up again after a crash."""

from mercer_service.jobs.inputs import Training, Upload
from mercer_service.jobs.jobs import Jobs
from mercer_service.jobs.records import Job, State

__all__ = ["Job", "Jobs", "State", "Training", "Upload"]
