"""Made-up traces with known answers."""

from mobility.simulation.files import Simulation, save
from mobility.simulation.generate import KINDS, simulate, simulate_in_slices
from mobility.simulation.people import LIVES

__all__ = ["KINDS", "LIVES", "Simulation", "save", "simulate", "simulate_in_slices"]
