"""One run of one condition, advanced to any moment."""

from forgetlab_engine.simulation.interventions import Intervention
from forgetlab_engine.simulation.segments import END, START, Moment
from forgetlab_engine.simulation.setup import Setup
from forgetlab_engine.simulation.simulation import Simulation, Stopped
from forgetlab_engine.simulation.state import RunState
