"""Advice on a position."""

import itertools
import json
import re
from collections import Counter

import pytest

from plain_rules import DECK
from solitaire_env import Game, InputError, Move
from solitaire_env.formats.game_files import in_form
from solitaire_env.game import view_of
from solitaire_training import advise
from solitaire_training.coach import after, line_in_words, positions, unseen_count, way_on
from solitaire_training.coach.information_sets import InformationSet
from solitaire_training.coach.lines import read_moves, without_detours
from solitaire_training.coach.reasons import contrast
from support import names, played, position, quick

# With one pass, a draw buries the Jack under a Queen that has nowhere to go.
LAST_CHANCE = {
    "variant": "klondike-draw1:passes=1,columns=2,fill=7",
    "tableau": [["KS"], []],
    "waste": ["JS"],
    "stock": ["QS"],
    "foundations": {"up": ["KC", "KD", "KH", "TS"]},
}


def some_positions(variant, deal=3, every=23):
    start = Game(variant, deal)
    return list(
        itertools.islice(positions(start, played(quick("heuristic", variant), start).moves[:-1]), 1, None, every)
    )


@pytest.mark.parametrize("agent", ["planner", "heuristic"])
@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
@pytest.mark.slow
def test_hints_run_to_the_next_unseen_card_and_depend_on_none(variant, agent):
    revealing = 0
    for game in some_positions(variant):
        before, advice = game.layout(), advise(game, quick(agent, variant), reshuffles=5)
        assert game.layout() == before
        assert advice == advise(game.resample(9), quick(agent, variant), reshuffles=5)
        values = [hint.chance.value for hint in advice.hints]
        assert values == sorted(values, reverse=True)
        for moves, (value, low, high), reason in advice.hints:
            assert unseen_count(after(game, moves[:-1])) == unseen_count(game) or unseen_count(game) == 1
            assert 0 <= low <= value <= high <= 1
            assert reason.endswith(".")
            revealing += unseen_count(after(game, moves)) < unseen_count(game)
    assert revealing > 5


def test_a_free_look_at_the_stock_comes_first():
    best = advise(Game("gilbert", 17), reshuffles=5).hints[0]
    assert (list(map(str, best.moves)), best.reason[:21]) == (["draw"], "Looking costs nothing")


def test_a_move_that_wins_comes_before_one_that_loses():
    game = Game.from_layout(LAST_CHANCE["variant"], LAST_CHANCE)
    hints = advise(game).hints
    assert (str(hints[0].moves[0]), hints[0].outcome, after(game, hints[0].moves).won) == ("JS:w-up", "wins", True)
    assert all(hint.outcome == "loses" for hint in hints if str(hint.moves[0]) == "draw")


def test_a_line_may_take_a_card_back_from_a_foundation():
    variant = "klondike-draw1:passes=1,columns=2"  # a King can come back to the gap, and take the Queen
    best = advise(after(Game.from_layout(variant, LAST_CHANCE | {"variant": variant}), ["draw"])).hints[0]
    assert (best.moves[0].source, best.outcome) == ("up", "wins")


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_advice_does_not_depend_on_what_the_forgotten_cards_are(variant):
    game = next(
        game for game in some_positions(variant, every=1) if game.layout().get("redeals") and view_of(game).waste
    )
    layout, waste = game.layout(), len(view_of(game).waste)
    forgotten = range(waste, waste + len(layout["stock"]))
    other = Game.from_layout(variant, layout | {"stock": layout["stock"][::-1]})
    advice = advise(game, reshuffles=12, forgotten=forgotten)
    assert advice == advise(other, reshuffles=12, forgotten=forgotten)
    assert "flatters" in str(advice)
    assert all("draw" not in map(str, hint.moves[:-1]) for hint in advice.hints)
    with pytest.raises(InputError, match="plain sight"):
        advise(game, forgotten=[waste - 1])


def test_hint_gives_the_same_answer_with_unseen_cards_named_or_not(solitaire, tmp_path):
    game = Game("gargantua", 3)
    columns = [f"t{index + 1}: {'?? ' * index}{cards[-1]}" for index, cards in enumerate(game.layout()["tableau"])]
    (tmp_path / "seen").write_text("\n".join(["variant: gargantua", *columns, "stock: ?? x59"]))
    (tmp_path / "all").write_text(in_form(game, "json"))
    status, output, _ = solitaire("hint", tmp_path / "seen", "--reshuffles", 12)
    assert (status, output) == solitaire("hint", tmp_path / "all", "--reshuffles", 12)[:2]
    assert re.search(r"[\d.]+% \[[\d.]+, [\d.]+\]  AS:t1-up", output)
    as_json = json.loads(solitaire("hint", tmp_path / "seen", "--reshuffles", 12, "--json", "--agent", "greedy")[1])
    assert as_json == advise(game, "greedy", reshuffles=12).as_json()


def test_a_won_game_gets_no_moves():
    layout = {"tableau": [[]] * 7, "stock": [], "foundations": {"up": ["KC", "KD", "KH", "KS"]}}
    assert str(advise(Game.from_layout("klondike", layout))) == "The game is won."


@pytest.fixture(scope="module")
def advised():
    """Positions from all through two games, each with its advice."""
    return [
        (game, advise(game, quick("planner", variant), reshuffles=8))
        for variant in ("gargantua", "gilbert")
        for game in some_positions(variant, every=11)
    ]


def cards_in(game):
    """Counts of the cards in the columns, in the stock and waste, and at home."""
    layout = game.layout()
    columns = Counter(card for column in layout["tableau"] for card in column)
    talon = Counter(layout["stock"] + layout.get("waste", []))
    return columns, talon, Counter(DECK * game.rules.decks) - columns - talon


@pytest.mark.slow
def test_hints_are_distinct_and_those_that_tie_show_other_cards(advised):
    ties = 0
    for game, advice in advised:
        for one, other in itertools.combinations(advice.hints, 2):
            ends = [after(game, hint.moves) for hint in (one, other)]
            assert ends[0].key() != ends[1].key()
            if one.chance == other.chance and one.outcome != "loses":
                ties += 1
                if unseen_count(ends[0]) < unseen_count(game):
                    assert view_of(ends[0]).face_down != view_of(ends[1]).face_down
    assert ties


def test_what_a_reason_says_of_the_next_line_is_true(advised):
    cards = r"((?:[2-9ATJQK][CDHS](?:, | and )?)+)"
    checked = Counter()
    for game, advice in advised:
        for hint, following in itertools.pairwise(advice.hints):
            columns, talon, home = cards_in(after(game, hint.moves))
            _, their_talon, their_home = cards_in(after(game, following.moves))
            claims = {
                rf"plays {cards} from the waste": their_talon - talon,
                rf"leaves {cards} in the stock": talon - their_talon,
                rf"sends {cards} home": home - their_home,
                rf"keeps {cards} in play": (their_home - home) & columns,
            }
            for claim, true_of in claims.items():
                for named in re.findall(claim, hint.reason):
                    checked[claim] += 1
                    assert set(re.findall(r"[2-9ATJQK][CDHS]", named)) <= set(true_of), hint.reason
            if lead := re.search(r"beats? the next line by (\d+) point", hint.reason):
                assert int(lead[1]) == round(100 * (hint.chance.value - following.chance.value))
            assert "next line" in hint.reason or hint.reason.startswith(("Looking", "No way"))
    assert len(checked) == 4


@pytest.mark.parametrize(
    ("card", "home", "is_kept"),
    [("2C", ["AC"], False), ("3C", ["2C"], True), ("3C", ["2C", "2D", "2H"], False), ("3C", ["2C", "2D"], True)],
)
def test_a_card_is_said_to_be_kept_only_for_one_that_could_need_it(card, home, is_kept):
    known = InformationSet.of(position("klondike-draw1", card, foundations={"up": home}))
    sentence = contrast(known, [Move()], [Move(card, "t1", "up"), Move()], "It")
    assert (f"keeps {card} in play to hold a red Two" in sentence, "keeps" in sentence) == (is_kept, is_kept)


@pytest.mark.parametrize(
    ("line", "shorter"),
    [
        ("5C:up-t1 5C:t1-up 9H:t3-t4", "9H:t3-t4"),
        ("5C:up-t1 4D:t2-t1 4D:t1-t5 5C:t1-up", "4D:t2-t5"),
        ("5C:up-t1 4D:t2-t1", "5C:up-t1 4D:t2-t1"),
        ("9H:t3-t4 9H:t4-t6", "9H:t3-t6"),
    ],
)
def test_a_card_does_not_move_twice_to_no_purpose(line, shorter):
    game = position("klondike", "6H", "4D", "9H", "TS", "5S", "TC", foundations={"up": ["5C"]})
    assert without_detours(game, read_moves(line.split())) == read_moves(shorter.split())


def test_no_hint_takes_a_card_back_and_returns_it_unused():
    layout = {"tableau": [["KH"], ["KS"]], "stock": [], "foundations": {"up": ["KC", "KD", "QH", "QS"]}}
    (hint,) = advise(Game.from_layout("klondike:columns=2", layout)).hints
    assert names(hint.moves) == ["KH:t1-up", "KS:t2-up"]


@pytest.mark.parametrize("agent", ["planner", "heuristic"])
@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
def test_any_legal_move_can_be_included(variant, agent):
    game = max(some_positions(variant), key=lambda game: len(game.legal_moves()) * (unseen_count(game) > 9))
    moves = game.legal_moves()
    advice = advise(game, quick(agent, variant), reshuffles=4, include=map(str, moves))
    assert {hint.moves[0] for hint in advice.hints} == set(moves) != set(game.useful_moves())
    assert min(map(advice.cost_of, moves)) == 0
    assert advice == advise(game.resample(5), quick(agent, variant), reshuffles=4, include=moves)


def test_an_included_move_that_loses_says_so_and_an_illegal_one_is_refused(solitaire):
    game = Game.from_layout(LAST_CHANCE["variant"], LAST_CHANCE)
    advice = advise(game, include=["draw"])
    assert (advice.hint_for("draw").outcome, advice.cost_of("draw")) == ("loses", 1)
    with pytest.raises(InputError, match="Cannot play KS:t1-t2"):
        advise(game, include=["KS:t1-t2"])
    with pytest.raises(InputError, match="Ask for one"):
        advice.hint_for("KS:t1-up")
    assert "Cannot play 2C:w-t1" in solitaire("hint", "gilbert", "--deal", 1, "--include", "2C:w-t1")[2]


def test_draws_name_the_card_that_they_are_for():
    game = position("gargantua", "8S", stock=["7H", "2C", "7H"], redeals=1)
    assert line_in_words(game, read_moves(["draw", "7H:w-t1"])) == "draw until 7H shows, 7H:w-t1"
    assert line_in_words(game, read_moves(["draw"] * 3 + ["7H:w-t1"])) == "draw until 7H has shown twice, 7H:w-t1"
    assert line_in_words(Game("gargantua", 1), [Move()]) == "draw"


def test_a_long_line_is_printed_whole(advised):
    _, advice = max(advised, key=lambda each: max((len(hint.moves) for hint in each[1].hints), default=0))
    longest = max((hint.moves for hint in advice.hints), key=len)
    played_cards = [str(move) for move in longest if move.card]
    assert len(played_cards) > 8
    assert re.search(".*".join(played_cards), str(advice), re.DOTALL)


def test_thinking_reports_its_progress_and_can_be_stopped():
    shares = []
    game = some_positions("gilbert")[2]
    advise(game, reshuffles=8, on_progress=shares.append)
    assert shares == sorted(shares)
    assert 0 == shares[0] < shares[-1] <= 1
    with pytest.raises(ZeroDivisionError):
        advise(game, on_progress=lambda share: 1 / 0)


def hidden_pair(*runs, **foundations):
    """The last column has two face-down cards under its top one. There is no stock, and every other card is home."""
    tableau = [*map(str.split, runs)]
    layout = {"tableau": tableau, "stock": [], "face_down": [0] * (len(runs) - 1) + [2], "foundations": foundations}
    return Game.from_layout(f"klondike:columns={len(runs)}", layout)


def test_a_way_on_is_found_by_taking_cards_back_and_a_dead_end_is_proved():
    game = hidden_pair("KS", "JS TS QS", up=["KC", "KD", "KH", "9S"])
    assert way_on(game).verdict == "lost"
    assert way_on(Game("gargantua", 1)) == ("open", [Move()])

    game = hidden_pair("", "KS", "JS TS QS", up=["KC", "KD", "KH", "9S"])
    verdict, moves = way_on(game)
    assert (game.useful_moves(), verdict, moves[0].source) == ([], "open", "up")
    assert after(game, moves).face_down_cards == 1
    assert way_on(game.resample(3)) == (verdict, moves)
    assert way_on(after(game, moves)).verdict == "winnable"
