"""A user's agent never gets a card that it has not seen, unless it says that it peeks."""

import sys

import numpy as np
import pytest

from solitaire_agents import Agent, Policy, forbid, load
from solitaire_agents.agent import play_and_record
from solitaire_agents.loading import resolve
from solitaire_env import Game, GameBatch, InputError
from solitaire_training import advise, compare, evaluate

DEAL = 3
REAL = Game("gilbert", DEAL)
seen = []


def note(games):
    """Keep the deal number and the deepest card of the last column, with the one above it."""
    seen.extend((game.deal, game.layout()["tableau"][-1][:2]) for game in games if game.face_down_cards == 21)


class ByChoose(Agent):
    def choose(self, game):
        note([game])
        return max(game.useful_moves(), key=game.action, default=None)


class ByAct(Agent):
    def act(self, games):
        note(games)
        return np.where(games.ended, -1, games.masks().cumsum(axis=1).argmax(axis=1))


class ByScores(Agent):
    def scores(self, games):
        note(games)
        return np.where(games.masks(), np.arange(games.masks().shape[1]), -np.inf)


class OwnLoop(ByScores):
    def play(self, games):
        note(games)
        super().play(games)


class FromPolicy(Policy):
    """It inherits from a class that we trust."""

    def __init__(self, name, rules):
        super().__init__(lambda observation, mask: mask.nonzero()[0][-1], name=name)

    def scores(self, games):
        note(games)
        return super().scores(games)


class Plain:
    sees_hidden_cards = False
    choose = ByChoose.choose


def held(agent):
    return resolve(agent, REAL.rules).agent


WAYS = {
    "evaluate": lambda agent: evaluate(agent, "gilbert", [DEAL]),
    "record": lambda agent: play_and_record(held(agent), [REAL]),
    "choose": lambda agent: held(agent).choose(REAL),
    "act": lambda agent: held(agent).act(GameBatch("gilbert", [DEAL], **held(agent).options)),
    "scores": lambda agent: held(agent).scores(GameBatch("gilbert", [DEAL], **held(agent).options)),
}


def saw_real_cards(way, agent):
    seen.clear()
    way(agent)
    assert seen
    return any(deal is not None or cards == REAL.layout()["tableau"][-1][:2] for deal, cards in seen)


@pytest.mark.parametrize("peeks", [False, True])
@pytest.mark.parametrize("kind", [ByChoose, ByAct, ByScores, OwnLoop, Plain])
@pytest.mark.parametrize("way", WAYS)
def test_only_an_agent_that_says_it_peeks_gets_the_real_cards(way, kind, peeks):
    agent = Plain() if kind is Plain else kind("mine", "gilbert")
    agent.sees_hidden_cards = peeks
    assert saw_real_cards(WAYS[way], agent) == peeks
    assert ("sees hidden cards" in held(agent).label) == peeks


@pytest.mark.parametrize(
    "way",
    [
        lambda agent: agent.play(GameBatch("gilbert", [DEAL])),
        lambda agent: agent.choose(REAL),
        lambda agent: forbid(agent, "to_down").scores(GameBatch("gilbert", [DEAL])),
        lambda agent: load(f"{__name__}:ByScores", "gilbert").scores(GameBatch("gilbert", [DEAL])),
        lambda agent: WAYS["scores"](FromPolicy("mine", "gilbert")),
        pytest.param(lambda agent: advise(REAL, agent, reshuffles=1), marks=pytest.mark.slow),
    ],
)
def test_the_other_ways_to_an_agent_reshuffle_too(way, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert not saw_real_cards(way, ByScores("mine", "gilbert"))


def test_an_agent_cannot_begin_to_peek_once_it_has_its_label():
    class Late(ByScores):
        def scores(self, games):
            self.sees_hidden_cards = True
            return super().scores(games)

    assert not saw_real_cards(WAYS["evaluate"], Late("mine", "gilbert"))


class Rollouts(Agent):
    """A search that forgot to reshuffle."""

    guide = load("greedy", "gilbert", stock="direct")

    def scores(self, games):
        parents, actions = games.masks().nonzero()
        children = games[parents]
        children.step(actions)
        self.guide.play(children)
        scores = np.full(games.masks().shape, -np.inf)
        scores[parents, actions] = children.foundation_cards
        return scores


@pytest.mark.slow
def test_a_search_that_forgot_to_reshuffle_gains_nothing_and_plays_alike_in_any_batch():
    slip, peeker = (Rollouts(name, "gilbert", stock="direct") for name in ("slip", "peeker"))
    peeker.sees_hidden_cards = True
    comparison = compare([slip, peeker], "gilbert", 150)
    assert comparison.difference("peeker", "slip").low > 0
    assert evaluate(slip, "gilbert", [149]).games[0][:4] == comparison.evaluations["slip"].games[149][:4]


def test_a_fair_agents_games_are_those_on_the_real_cards():
    class Fair(Rollouts):
        def scores(self, games):
            return super().scores(games.resample(7))

    fair, trusted = (Fair("mine", "gilbert", stock="direct") for _ in range(2))
    trusted.sees_hidden_cards = True
    ours, real = ([game[:4] for game in evaluate(agent, "gilbert", 20).games] for agent in (fair, trusted))
    assert ours == real


@pytest.mark.parametrize("agent", ["ppo", "blind", lambda observation, mask: mask.nonzero()[0][-1]])
def test_our_agents_and_plain_policies_pay_for_no_reshuffle(agent, monkeypatch):
    monkeypatch.setattr("solitaire_agents.agent.reshuffled", lambda games: pytest.fail("it was reshuffled"))
    assert len(evaluate(agent, "gilbert", 2).games) == 2


def test_a_subclass_may_use_the_usual_names_for_its_own_attributes():
    agent = ByScores("mine", "gilbert")
    agent.actor = agent.origin = agent.terms = agent.identity = agent.warm_up = "the user's"
    assert evaluate(agent, "gilbert", 2).games[0].moves > 0


def test_blind_ships_for_three_games_and_reads_only_the_mask():
    games = GameBatch("gargantua", range(50))
    masks = games.masks()
    scores = load("blind", "gargantua").scores(games)
    assert all(len(set(column[offered])) <= 1 for column, offered in zip(scores.T, masks.T, strict=True))
    with pytest.raises(InputError, match="only for gargantua, gilbert, klondike"):
        load("blind", "harp")
