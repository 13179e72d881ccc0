"""One quadratic program, to which every support vector machine reduces."""

from mercer.solver.precision import Grams, solve
from mercer.solver.problem import Problem, Solution, Stalled

__all__ = ["Grams", "Problem", "Solution", "Stalled", "solve"]
