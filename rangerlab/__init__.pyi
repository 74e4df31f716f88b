# The export list. Each name is imported on first use, and stays in every later release.
from . import plots as plots
from .deck import Cards as Cards
from .deck import cards as cards
from .exact import solve as solve
from .experiments.advice import Advice as Advice
from .experiments.advice import advise as advise
from .experiments.advice import win_probability as win_probability
from .experiments.comparison import compare as compare
from .experiments.comparison import sweep as sweep
from .experiments.replay import Game as Game
from .experiments.replay import play as play
from .experiments.results import Results as Results
from .experiments.simulation import simulate as simulate
from .experiments.statistics import Estimate as Estimate
from .experiments.tables import save_table as save_table
from .game.engine import StrategyError as StrategyError
from .game.rules import FIVE_CARD as FIVE_CARD
from .game.rules import THREE_CARD as THREE_CARD
from .game.rules import TWO_PLAYER as TWO_PLAYER
from .game.rules import Rules as Rules
from .game.state import State as State
from .game.state import States as States
from .game.strategy import Strategy as Strategy
from .hands import Hand as Hand
from .hands import best_hand as best_hand
from .hands import strengths as strengths
from .strategies.base import batched as batched
from .strategies.expert.expert import Expert as Expert
from .strategies.expert.training import train as train
from .strategies.greedy import Greedy as Greedy
from .strategies.mcts import MCTS as MCTS
from .strategies.smart_ranger import SmartRanger as SmartRanger

__version__: str
_IMPORTED_AT: float
