"""The move scorer: features of the table and of each move, and a small network over them."""

from solitaire_agents.networks.move_scorer.features import MOVE_WIDTH, TABLE_WIDTH
from solitaire_agents.networks.move_scorer.network import FIRST_WIDTH, SECOND_WIDTH, describe_observations

__all__ = ["FIRST_WIDTH", "MOVE_WIDTH", "SECOND_WIDTH", "TABLE_WIDTH", "describe_observations"]
