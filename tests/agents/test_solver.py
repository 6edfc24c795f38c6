"""The solver, against a search of the plain model that prunes nothing."""

import functools
import random
from collections import Counter

import pytest

from plain_rules import RANKS, PlainGame, can_be_won
from solitaire_agents import solve
from solitaire_agents.solver import strategy
from solitaire_env import VARIANTS, Game
from support import names, position


def late_position(variant, seed):
    """A few cards in a few columns. The rest are home, where moves can still take them from."""
    rng, rules = random.Random(seed), Game(variant).rules
    low = rng.randint(1, 7) if rules.two_way else 9 + rules.decks - 1
    loose, tops = [], {"up": [], "down": []}
    for suit in "CDHS" * rules.decks:
        start = low + rng.randint(-1, 1)
        end = min(low + rng.randint(3, 5), 13) if rules.two_way else 13
        loose += [each + suit for each in RANKS[start:end]]
        tops["up"] += [RANKS[start - 1] + suit] if start else []
        tops["down"] += [RANKS[end] + suit] if end < 13 else []
    rng.shuffle(loose)
    if rules.two_way:  # middle ranks on top, or nearly every position would be won at once
        loose.sort(key=lambda card: abs(RANKS.index(card[0]) - low - 1.5) + 2 * rng.random(), reverse=True)
    stock = [loose.pop(rng.randrange(len(loose))) for _ in range(rng.randint(0, 5))]
    tableau = [loose[column :: rules.columns] for column in range(rules.columns)]
    return Game.from_layout(variant, {"tableau": tableau, "stock": stock, "foundations": tops})


SMALL_VARIANTS = [
    "klondike:columns=4",
    "klondike-draw1:columns=4",
    "klondike:columns=3,fill=any,passes=1",
    "gilbert:columns=3",
    "gilbert:columns=3,draw=1,passes=2",
    "gargantua:columns=3",
    "steps:columns=2",
    "batsford:columns=2",
    "batsford:columns=2,reserve=1",
    "klondike:columns=2,reserve=2",
    "moving-left:columns=3",
    "klondike:columns=3,slide=yes",
    "gilbert:columns=3,slide=yes,reserve=1",
]


@pytest.fixture(params=["with beams", "exhaustive search alone"])
def any_strategy(request, monkeypatch):
    """The beams find most wins first, which would hide a win that the exhaustive search prunes away."""
    if request.param != "with beams":
        monkeypatch.setattr(strategy.BeamSearch, "deepen", lambda beam: setattr(beam, "over", True) or 1000)


@functools.cache
def unpruned_verdict(make_position, variant, seed, moves):
    """Whether it can be won, or None. Both strategies are held to it, and it takes far longer than they do."""
    game = make_position(variant, seed)
    return can_be_won(PlainGame(game.rules, game.layout()), 600, moves == "useful")


@pytest.mark.parametrize("moves", ["all", "useful"])
@pytest.mark.parametrize("variant", SMALL_VARIANTS)
@pytest.mark.slow
def test_verdicts_agree_with_unpruned_search(variant, moves, any_strategy):
    checked = Counter()
    for seed in range(50):
        game = late_position(variant, seed)
        winnable = unpruned_verdict(late_position, variant, seed, moves)
        if winnable is not None:
            assert solve(game, nodes=10**6, moves=moves).verdict == ("winnable" if winnable else "unwinnable"), seed
            checked[winnable] += 1
    assert min(checked[True], checked[False]) >= 2


def uneven_position(variant, seed):
    """Its cards lie in a few deep columns, among gaps and lone cards, so the order of the columns matters."""
    rng = random.Random(seed)
    layout = late_position(variant, seed).layout()
    cards = [card for column in layout["tableau"] for card in column]
    tableau = [[cards.pop() for _ in range(rng.choice([0, 1, 1, 1]))] for _ in layout["tableau"][1:]]
    tableau.insert(rng.randrange(1, len(tableau) + 1), cards)
    face_down = [max(len(column) - 1, 0) for column in tableau]
    return Game.from_layout(variant, layout | {"tableau": tableau, "face_down": face_down})


@pytest.mark.parametrize("variant", ["klondike:columns=4,slide=yes", "klondike:columns=3,slide=yes,fill=Q"])
@pytest.mark.slow
def test_under_slides_verdicts_hold_wherever_the_gaps_lie(variant, any_strategy):
    checked = Counter()
    for seed in range(60):
        game = uneven_position(variant, seed)
        winnable = unpruned_verdict(uneven_position, variant, seed, "all")
        if winnable is not None:
            assert solve(game, nodes=10**6).verdict == ("winnable" if winnable else "unwinnable"), seed
            checked[winnable] += 1
    assert min(checked[True], checked[False]) >= 2


def test_a_slide_frees_a_column_that_would_otherwise_be_deadlocked():
    cards = {"face_down": [0, 1], "foundations": {"up": ["KC", "KD", "QS", "JH"]}}
    slides = position("klondike:columns=2,fill=A,slide=yes", "KS", "QH KH", **cards)
    assert solve(slides, nodes=1000).verdict == "winnable"
    stays = position("klondike:columns=2,fill=A", "KS", "QH KH", **cards)
    assert solve(stays, nodes=1000).verdict == "unwinnable"


@pytest.mark.parametrize("variant", ["batsford", "moving-left"])
@pytest.mark.slow
def test_no_position_along_a_winning_line_is_called_lost(variant, monkeypatch):
    games = [Game(variant, deal) for deal in range(6)]
    lines = [solve(game, nodes=100_000).moves for game in games]
    assert sum(map(bool, lines)) >= 2
    monkeypatch.setattr(strategy.BeamSearch, "deepen", lambda beam: setattr(beam, "over", True) or 1000)
    for game, line in zip(games, lines, strict=True):
        for number, move in enumerate(line):
            if number % 8 == 0:
                assert solve(game, nodes=3000).verdict != "unwinnable", (game, number)
            game.play(move)


@pytest.mark.parametrize("moves", ["all", "useful"])
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.slow
def test_wins_replay_on_the_plain_model_without_revisiting_a_position(variant, moves):
    games = [Game(variant, deal) for deal in range(4)]
    wins = [(game, result.moves) for game in games if (result := solve(game, nodes=100_000, moves=moves)).moves]
    assert wins
    for game, line in wins:
        assert game.layout() == Game(variant, game.deal).layout()
        plain, seen = PlainGame(game.rules, game.layout()), set()
        for move in map(str, line):
            assert move in (plain.useful_moves() if moves == "useful" else plain.legal_moves())
            assert plain.play(move).key() not in seen
            seen.add(plain.key())
        assert plain.won


def test_a_win_that_needs_a_card_back_from_a_foundation_is_found(any_strategy):
    game = position(
        "klondike:columns=2",
        "KC TH 9H JH",
        "QH KH KS KD",
        face_down=[3, 3],
        foundations={"up": ["QC", "QS", "QD", "8H"]},
    )
    assert solve(game, nodes=10**5, moves="useful").verdict == "unwinnable"
    assert any(move.source == "up" for move in solve(game, nodes=10**5).moves)


def test_a_plain_finish_has_no_detour():
    game = position("klondike", "KS QH", "KH", foundations={"up": ["KC", "KD", "QS", "TH"]}, stock=["JH"])
    assert names(solve(game).moves) == ["JH:w-up", "KH:t2-up", "KS:t1-up", "QH:t1-up", "draw"]


def test_a_won_game_is_winnable_with_no_moves():
    result = solve(position("klondike", foundations={"up": ["KC", "KD", "KH", "KS"]}))
    assert (result.verdict, result.moves) == ("winnable", [])


def test_a_node_budget_is_repeatable():
    first, second = (solve(Game("gilbert", 3), nodes=200_000) for _ in range(2))
    assert (first.verdict, first.moves, first.nodes) == (second.verdict, second.moves, second.nodes)


HARD = Game("gilbert", 15_017)


@pytest.mark.parametrize("limits", [{"nodes": 1000}, {"seconds": 0.01}, {"nodes": 1_500_000, "memory_mb": 16}])
@pytest.mark.slow
def test_running_out_of_budget_or_memory_is_unknown_and_never_unwinnable(limits):
    assert solve(HARD, **limits, relaxations=False).verdict == "unknown"


@pytest.mark.parametrize(
    "limits", [{"seconds": 0}, {"seconds": float("nan")}, {"nodes": 0.5}, {"memory_mb": 1}, {"moves": ""}]
)
def test_wrong_limits_are_refused(limits):
    with pytest.raises(ValueError, match=next(iter(limits))):
        solve(HARD, **limits)
