"""Card rows and card actions, against the plain model."""

import itertools
from collections import Counter

import numpy as np
import pytest

from plain_rules import DECK, PlainGame, builds_on
from solitaire_env import VARIANTS, GameBatch
from solitaire_env.engine.actions import CARD_TARGETS
from solitaire_env.engine.card_rows import CARD_ROW
from solitaire_env.game import view_of
from support import CUSTOM_VARIANTS, wander

PLACES = ("unseen", "on_up", "on_down", "in_column", "in_waste", "in_stock")
SOME_VARIANTS = ["gargantua", "gilbert", "harp", *CUSTOM_VARIANTS]


def rows_of(game):
    return np.ascontiguousarray(game.observation("cards")[:-1]).view(CARD_ROW)[:, 0]


def places_of(game):
    """For each card, the places of its copies in the documented order of twins."""
    plain, found = PlainGame(game.rules, game.layout()), {card: [] for card in DECK}
    piles = [(f"on_{direction}", pile) for direction in ("up", "down") for pile in plain.piles[direction]]
    piles += [("in_column", run) for run in plain.runs]
    for place, cards in [*piles, ("in_waste", plain.waste), ("in_stock", filter(None, view_of(game).stock))]:
        for card in cards:
            found[card].append(place)
    return {card: [*places, "unseen", "unseen"][: game.rules.decks] for card, places in found.items()}


def reached_by_draws(game):
    plain, cards = PlainGame(game.rules, game.layout()), set()
    for _ in range(250):
        cards |= set(plain.waste[-1:])
        if plain.may_draw():
            plain.play("draw")
    return cards


def test_every_game_has_rows_of_one_width():
    shapes = {name: GameBatch(name, [0], observation="cards").observations().shape for name in VARIANTS}
    assert {shape[2] for shape in shapes.values()} == {CARD_ROW.itemsize // 4}
    assert all(shapes[name][1] == rules.cards + 1 for name, rules in VARIANTS.items())


@pytest.mark.parametrize("variant", SOME_VARIANTS)
@pytest.mark.slow
def test_rows_say_where_each_card_is_and_where_it_fits(variant):
    for game in itertools.islice(wander(variant, 2), 0, None, 3):
        rows, places, plain = rows_of(game), places_of(game), PlainGame(game.rules, game.layout())
        for index, row in enumerate(rows):
            card, flags = DECK[index % 52], row["kind"]["flags"]
            assert [place for place in PLACES if row["place"][place]] == [places[card][index // 52]]
            if places[card][-1] not in ("on_up", "on_down"):
                assert flags["goes_up"] == (plain.pile_for(card, "up") is not None)
            assert flags["fits_card"] == any(builds_on(card, run[-1]) for run in plain.runs if run)
        if None not in view_of(game).stock:
            reachable = (rows["place"]["this_pass"] + rows["place"]["after_redeal"]).nonzero()[0]
            assert {DECK[index % 52] for index in reachable} == reached_by_draws(game)


@pytest.mark.parametrize("variant", SOME_VARIANTS)
def test_rows_and_masks_use_no_unseen_card(variant):
    games = GameBatch.of(
        [game.copy() for game in wander(variant, 3)], observation="cards", actions="cards", moves="all"
    )
    others = games.resample(5)
    assert np.array_equal(games.observations(), others.observations())
    assert np.array_equal(games.masks(), others.masks())
    assert -1 <= games.observations().min() < games.observations().max() <= 1


@pytest.mark.parametrize("variant", SOME_VARIANTS)
@pytest.mark.slow
def test_an_id_names_the_row_of_the_card_that_moves_and_only_gaps_share_one(variant):
    for game in wander(variant, 5):
        games = GameBatch.of([game], actions="cards", moves="all")
        if games.ended[0]:
            continue
        own, rows, runs = games[0], rows_of(game), view_of(game).face_up
        ids = {move: own.action(move) for move in game.legal_moves()}
        assert set(ids.values()) == set(games.masks()[0].nonzero()[0])
        for move, action in ids.items():
            if move.card:
                row, target = divmod(action - 1, len(CARD_TARGETS))
                place, to_gap = rows[row]["place"], move.target[0] == "t" and not runs[int(move.target[1:]) - 1]
                assert DECK[row % 52] == move.card
                assert place[{"w": "in_waste", "up": "on_up", "down": "on_down"}.get(move.source, "in_column")]
                assert move.source[0] != "t" or round(10 * place["column"]) == int(move.source[1:])
                assert (CARD_TARGETS[target] == "gap") == to_gap
                assert to_gap or (Counter(ids.values())[action], own.move(action)) == (1, move)


@pytest.mark.parametrize("variant", ["gilbert", "double-klondike"])
def test_under_a_direct_stock_card_actions_reach_the_same_positions_as_the_usual_ones(variant):
    games, rng = GameBatch(variant, range(20), stock="direct", actions="cards"), np.random.default_rng(0)
    for _ in range(25):
        children = []
        for batch in (games, GameBatch.of(games, actions="places")):
            parents, actions = batch.masks().nonzero()
            stepped = batch[parents]
            stepped.step(actions)
            children.append(set(stepped.keys().tolist()))
        assert children[0] == children[1]
        games.step(np.where(games.ended, -1, (rng.random(games.masks().shape) * games.masks()).argmax(1)))
