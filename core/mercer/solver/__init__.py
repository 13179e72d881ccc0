"""One quadratic program, to which every support vector machine reduces."""

from mercer.solver.precision import Grams, solve
from mercer.solver.problem import Problem, Solution, Stalled
from mercer.solver.rehearsal import rehearse

__all__ = ["Grams", "Problem", "Solution", "Stalled", "rehearse", "solve"]
