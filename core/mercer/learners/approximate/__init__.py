"""Learning from more rows than an exact fit can take, in the span of a few landmarks."""

from mercer.learners.approximate.learner import Approximate

__all__ = ["Approximate"]
