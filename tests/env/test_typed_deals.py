"""The ways in which people and other programs write a position."""

import json
import re

import pytest

from solitaire_env import VARIANTS, Game, GameRecord, InputError
from solitaire_env.formats.game_files import in_form
from test_deal_files import MID_GAME, parse

KLONDIKE = VARIANTS["klondike"]
TWO_PASSES = "klondike:passes=2"
POSITION = MID_GAME.replace("gilbert", TWO_PASSES)
DEAL = in_form(Game(TWO_PASSES, 17), "text")


def layout_of(text, rules=None):
    return parse(text, rules).game.layout()


@pytest.mark.parametrize(
    ("old", "spellings"),
    [
        ("t3:", ["column 3:", "Col. 3", "C3:", "Pile 3 =", "tableau 3:", "3:", "3.", "3)", "- column  3:"]),
        ("stock:", ["Stock pile:", "deck:", "Talon:", "draw pile:"]),
        ("waste:", ["w", "Waste pile:", "discard:", "pass: 1\nwaste:", "Pass 1 of 2\nwaste:", "pass: first\nw:"]),
        ("up: AH", ["foundations: AH", "Founds: H-A C-0", "foundation up: AH", "f1: -\nf2: AH", "home: -- AH"]),
        ("?? x21", ["21", "21 cards", "21 cards left", "(21)", "21 x ??", "x21", "XX*21", "? (21)", "## x20 ##"]),
        ("?? x4", ["? ? ? ?", "XX xx X x", "## ## ## ##", "** ** * *", "4 face down,", "4 hidden +", "[4]", "??,x4,"]),
        ("variant:", ["Game:"]),
    ],
)
def test_ordinary_spellings_read_alike(old, spellings):
    for new in spellings:
        assert layout_of(POSITION.replace(old, new)) == layout_of(POSITION), new


@pytest.mark.parametrize("line", ["Pass: 2 of 2", "pass 2", "PASS = 2/2", "Round: 2nd", "pass: second", "pass,2,,"])
def test_a_pass_above_the_first_label_counts(line):
    assert layout_of(f"My game\n{line}\n{DEAL}")["redeals"] == 1


@pytest.mark.parametrize(
    "line",
    [
        *("Second pass", "2nd pass", "Tuesday's game, pass 2", "(pass 2)", "Pas 2", "Current pass: two", "Lap: 2"),
        *("Redeals left: 0", "Redealt: yes", "Draw 1", "draw three", "Klondike, 1-card draw", "Rules: Vegas"),
        *("Hearts: 3H", "7H 8S", "Type: gargantua", "Game: gargantua", "Waist: 7D", "Waste 3 cards"),
    ],
)
@pytest.mark.parametrize("form", ["text", "json"])
def test_a_line_like_a_setting_is_never_a_title(line, form):
    deal = in_form(Game(TWO_PASSES, 17), form)
    with pytest.raises(InputError, match=r"line \d"):
        parse(f"{line}\n{deal}")
    assert layout_of(f"# {line}\n{deal}") == layout_of(deal)


@pytest.mark.parametrize(
    "title",
    [
        "Gilbert deal 17",
        "Date: 2024-05-06",
        "Note: a hard one",
        "1. My first try",
        "Game: Tuesday",
        "25.12.2024",
        "12:30",
        "-----",
    ],
)
@pytest.mark.parametrize("form", ["text", "json"])
def test_prose_is_a_title(title, form):
    assert layout_of(f"{title}\n{in_form(Game(TWO_PASSES, 17), form)}") == layout_of(DEAL)


@pytest.mark.parametrize(
    ("text", "old", "new", "reason"),
    [
        (MID_GAME, "up:", "foundations:", "line 11: .* AH may top either"),
        (POSITION, "?? x4", "4", "line 6: 4 in t5 may be a count of cards, or a rank"),
        (POSITION, "?? x4", "????", "line 6: .* one unseen card or several"),
        (POSITION, "?? ?? 7C", "# # 7C", "line 4: # may start a comment"),
        (POSITION, "waste:", "talon:", "line 10: .* A talon is read as the stock"),
        (POSITION, "up:", "passes: 2\nup:", "passes is a rule.* write pass: 2"),
        (POSITION, "up:", "pass: 0\nup:", "count from 1"),
        (POSITION, "up:", "pass: 3\nup:", "allows 2.*passes=3"),
        (POSITION, "up:", "pass: 1 of 3\nup:", "allows 2.*passes=3"),
        (POSITION, "up:", "pass: 1\nredeals: 1\nup:", "line 11: pass 1 means redeals: 0, unlike line 12"),
        (POSITION, "up:", "foundations: AS\nup:", "also given on line 12"),
        (POSITION, "?? x21", "999999999", "999,999,999 entries"),
        (POSITION, "?? 2H", "2H <KS>", "<KS> in t2 is marked face down"),
    ],
)
def test_an_ambiguous_spelling_is_refused_with_the_reason(text, old, new, reason):
    with pytest.raises(InputError, match=reason):
        parse(text.replace(old, new))


def board(game):
    """As pysol_cards prints a deal."""
    layout = game.layout()
    columns = [" ".join([*(f"<{card}>" for card in cards[:-1]), cards[-1]]) for cards in layout["tableau"]]
    return "\n".join([f"Talon: {' '.join(layout['stock'])}", *columns]) + "\n"


def test_a_board_of_pysol_is_read():
    game = Game("klondike", 17)
    text = board(game)
    for spelled in (text, re.sub(r"T(?=[CDHS])", "10", text), "[24]\n" + text.replace("\n<", "\n: <")):
        assert layout_of(spelled, KLONDIKE) == game.layout()
    game.play("AH:t4-up")
    assert layout_of("Foundations: H-A C-0 D-0 S-0\n" + board(game), KLONDIKE) == game.layout()


def test_an_empty_column_of_a_board_needs_a_mark():
    text = board(Game("klondike", 17)).replace("\n6S\n", "\n-\n").replace("Talon:", "Talon: 6S")
    assert layout_of(text, KLONDIKE)["tableau"][0] == []
    with pytest.raises(InputError, match="give empty columns too"):
        parse(text.replace("\n-\n", "\n\n"), KLONDIKE)


def with_foundations(variant, cards, **foundations):
    """Solvitaire's form of a game with empty columns and these cards home."""
    rules, stock = VARIANTS[variant], Game(variant).layout()
    stock = [card for pile in (*stock["tableau"], stock["stock"]) for card in pile]
    for card in cards.split():
        stock.remove(card)
    return layout_of(json.dumps({"tableau piles": [[]] * rules.columns, "stock": stock, **foundations}), rules)


@pytest.mark.parametrize("key", ["foundations", "foundation"])
@pytest.mark.parametrize("listed", [["AC", "Ah", "2H", "1H"], [["AH", "2H"], [], ["AC"], ["AH"]]])
def test_foundations_may_be_flat_or_nested(key, listed):
    assert with_foundations("gargantua", "AC AH AH 2H", **{key: listed})["foundations"] == {"up": ["AC", "2H", "AH"]}


@pytest.mark.parametrize("empty", ["", [""], []])
def test_solvitaire_may_write_any_empty_pile_as_empty_text(empty):
    assert with_foundations("klondike", "AH", foundations=[empty, "AH", empty], waste=empty) == with_foundations(
        "klondike", "AH", foundations=["AH"]
    )
    kings = [["KC"], ["KD"], ["KH"], ["KS"]]
    home = [rank + suit for suit in "CDHS" for rank in "A23456789TJQ"]
    late = layout_of(json.dumps({"tableau piles": [empty] * 3 + kings, "stock": empty, "foundations": home}), KLONDIKE)
    assert (late["tableau"], late["stock"]) == ([[], [], [], *kings], [])
    assert "foundations" not in with_foundations("klondike", "", foundations=empty)


def test_empty_text_among_cards_is_no_card():
    with pytest.raises(InputError, match="'' is not a card"):
        with_foundations("klondike", "AH", waste=["AH", ""])


def test_foundations_of_solvitaire_list_every_card():
    with pytest.raises(InputError, match="2H has no AH under it"):
        with_foundations("klondike", "AH 2H", foundations=["2H"])
    with pytest.raises(InputError, match="Keep one"):
        with_foundations("klondike", "", foundations=[], foundation=[])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"]', '",]', "trailing comma"),
        ("}\n", ",\n}\n", "trailing comma"),
        ('"gilbert"', "\u201cgilbert\u201d", "straight double quotes"),
        ('"variant"', '// mine\n"variant"', "no comments"),
        ('"version": 1', '"version": "one"', "Write the number 1, without quotes"),
        ('"version": 1', '"version": 2', "Upgrade"),
    ],
)
def test_a_slip_in_json_is_named(tmp_path, old, new, cause):
    game, path = Game("gilbert", 17), tmp_path / "game.json"
    with pytest.raises(InputError, match=cause):
        parse(in_form(game, "json").replace(old, new))
    GameRecord("gilbert", game.layout(), (), "me").save(path)
    path.write_text(path.read_text().replace(old, new.replace("one", "1")), "utf-8")
    with pytest.raises(InputError, match=cause):
        GameRecord.load(path)
