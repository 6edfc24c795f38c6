"""Compare players of Bisley. Each function stands in for its namesake among the other games'."""

import functools
import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from solitaire_agents import solve
from solitaire_agents.bisley import PLAYERS
from solitaire_agents.loading import split_options
from solitaire_agents.model_scaling import scaling_of
from solitaire_agents.policy import keywords_of
from solitaire_agents.references import Reference, is_reference
from solitaire_env import InputError, Move
from solitaire_env.bisley import BISLEY, BisleyGame
from solitaire_env.envs import BisleyEnv
from solitaire_env.formats import record_of
from solitaire_env.game import AnyRules, one_of
from solitaire_training.evaluation.comparison import Comparison
from solitaire_training.evaluation.playing import Evaluation, GameResult
from solitaire_training.evaluation.records import record_stems
from solitaire_training.evaluation.winnability import Winnability, shipped_verdicts
from solitaire_training.parallel.deals import QUIETLY, Harness, over_deals

__all__ = ["compare_loaded", "load_all", "save_records"]

SOLVER = "solver"
_SOLVER_NODES = 10**6  # and no clock, so that its games are the same anywhere

# It is given the game, the observation and the mask, and gives an action, or None to give up.
Actor = Callable[[BisleyGame, Any, Any], Any]


@dataclass(frozen=True)
class Entrant:
    """One of our players, or a user's `module:function`. It pickles as its name."""

    name: str
    seed: int
    moves: str = "useful"
    batched: bool = False
    reference: Reference | None = None

    def actor_for(self, game: BisleyGame) -> Actor:
        if self.reference is not None:
            return _outside_actor(self.reference.resolve(), self.batched)
        if self.name == SOLVER:
            line = iter(solve(game, nodes=_SOLVER_NODES).moves)
            return lambda game, *_: _action_of(game, next(line, None))
        player = PLAYERS[self.name]
        rng = random.Random(f"{self.seed} {game.deal}")
        return lambda game, _, mask: game.action(player(game, list(map(game.move, np.flatnonzero(mask).tolist())), rng))


def _action_of(game: BisleyGame, move: Move | None) -> int | None:
    return None if move is None else game.action(move)


def _outside_actor(found: Any, batched: bool) -> Actor:
    if isinstance(found, type):
        found = found()
    if hasattr(found, "choose"):
        return lambda game, *_: _action_of(game, found.choose(game.copy()))
    if hasattr(found, "predict"):
        return _model_actor(found)
    if not callable(found):
        raise InputError("A Bisley policy is a function of (observation, mask), a model, or an object with choose.")
    if batched:
        return lambda _, observation, mask: found(observation[np.newaxis], mask[np.newaxis])[0]
    return lambda _, observation, mask: found(observation, mask)


def _model_actor(model: Any) -> Actor:
    env = BisleyEnv()
    if (model.observation_space.shape, model.action_space) != (env.observation_space.shape, env.action_space):
        raise InputError("The model's spaces are not those of Bisley-v0. Give a function of (observation, mask).")
    normalize = scaling_of(model, None)
    keywords = keywords_of(model.predict)
    state = None

    def act(game: BisleyGame, observation: Any, mask: Any) -> Any:
        nonlocal state
        inputs = normalize.normalize_obs(observation) if normalize else observation
        arguments = {"state": state, "episode_start": None, "deterministic": True, "action_masks": mask}
        action, state = model.predict(inputs, **{key: arguments[key] for key in keywords})
        return action.item()

    return act


def load_all(
    names: Sequence[str], rules: AnyRules, seed: int, budget: int | None, baseline: str | None = None
) -> dict[str, Entrant]:
    if budget is not None:
        raise InputError("No player of Bisley takes --budget. Leave it out.")
    if not names or len(set(names)) < len(names):
        raise InputError("Give one agent or more, and each once, such as random,greedy.")
    return {name: _entrant(name, seed) for name in [*names, *filter(None, [baseline])]}


def _entrant(name: str, seed: int) -> Entrant:
    bare_name, options = split_options(name)
    reference = Reference.find(bare_name) if is_reference(bare_name) else None
    if reference is None:
        one_of("agent for Bisley:", bare_name, [*PLAYERS, SOLVER, "module:function"])
    if bare_name == SOLVER:
        if options:
            raise InputError("The solver takes no options, and makes any legal move.")
        options = {"moves": "all"}
    for option in options:
        one_of(f"option for {bare_name}:", option, ("moves", "batched") if reference else ("moves",))
    entrant = Entrant(bare_name, seed, reference=reference, **options)
    BisleyEnv(moves=entrant.moves)
    entrant.actor_for(BisleyGame())  # so that what cannot play is refused before any game
    return entrant


def _play(entrant: Entrant, deal: int) -> tuple[GameResult, list[Move]]:
    started = time.process_time()
    env = BisleyEnv(moves=entrant.moves)
    observation, info = env.reset(options={"deal": deal})
    actor = entrant.actor_for(env.game.copy())
    ending = info["ending"]
    moves = []
    steps = 0
    while ending == "playing":
        before = env.game.copy()
        action = actor(before, observation, info["action_mask"].astype(bool))
        if action is None:
            ending = "gave_up"
            break
        observation, *_, info = env.step(action)
        steps += 1
        if not info["illegal_action"]:
            moves.append(before.move(action))
        ending = "step_limit" if steps == BISLEY.step_limit and info["ending"] == "playing" else info["ending"]
    return GameResult(deal, ending, env.game.foundation_cards, steps, time.process_time() - started), moves


def _results(entrant: Entrant, deals: Sequence[int]) -> list[GameResult]:
    return [_play(entrant, deal)[0] for deal in deals]


def _evaluate(name: str, entrant: Entrant, deals: list[int], harness: Harness) -> Evaluation:
    identity = None if entrant.reference else {"play": BISLEY.name, "agent": repr(entrant)}
    rows = over_deals(functools.partial(_results, entrant), deals, name, identity, harness)
    return Evaluation(name, [GameResult(*row) for row in rows], {"moves": entrant.moves})


def compare_loaded(
    entrants: Mapping[str, Entrant],
    rules: AnyRules,
    deals: list[int],
    seed: int,
    harness: Harness = QUIETLY,
    verdicts: Winnability | None = None,
    baseline: str | None = None,
) -> Comparison:
    played = {name: _evaluate(name, entrant, deals, harness) for name, entrant in entrants.items()}
    played.setdefault("greedy", _evaluate("greedy", Entrant("greedy", seed), deals, harness))
    ceiling = (verdicts or shipped_verdicts(BISLEY)).among(deals)
    return Comparison(BISLEY, deals, played, baseline or "greedy", ceiling, seed)


def save_records(
    entrants: Mapping[str, Entrant], rules: AnyRules, deals: Sequence[int], folder: Path, harness: Harness
) -> int:
    for name, stem in record_stems(entrants, BISLEY).items():
        for deal in deals:
            _, moves = _play(entrants[name], deal)
            record_of(BisleyGame(deal), moves, name).save(folder / f"{stem}-{deal}.json")
    return len(entrants) * len(deals)
