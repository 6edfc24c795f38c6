import json
import random
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solitaire_env import VARIANTS, Game, GameRecord
from solitaire_env.formats.game_files import in_form, parse_game_file, read_game_file

FORMS = ("text", "json", "solvitaire")
GILBERT = VARIANTS["gilbert"]
DEAL = """\
variant: gilbert
t1: 6S
t2: KS 2H
t3: 5D QC 7C
t4: 5H TH QS AH
t5: 2C 8C 3D 9C 8S
t6: TS 3C 4S 7S 9D 2S
t7: 9H 6D TD 6C 4C 4D 3S
stock: 7D JD JC 6H TC 2D 4H 9S JS JH KH KD QH KC 8H QD 8D AD AS AC 3H 5C 5S 7H
"""
MID_GAME = """\
variant: gilbert
t1: 6S
t2: ?? 2H
t3: ?? ?? 7C
t4: ?? ?? QS
t5: ?? x4 8S
t6: ?? x5 2S
t7: ?? x6 3S
waste: 7D JD JC
stock: ?? x21
up: AH
"""


def parse(content, rules=None):
    return parse_game_file(content.encode() if isinstance(content, str) else content, Path("deal"), rules)


def with_suits(text, symbols):
    return re.sub(r"(?<=[2-9ATJQK])[CDHS]\b", lambda suit: symbols["CDHS".index(suit[0])], text)


RESPELLINGS = {
    "ten": lambda text: re.sub(r"\bT(?=[CDHS])", "10", text),
    "symbols": lambda text: with_suits(text, "♣♦♥♠"),
    "white symbols": lambda text: with_suits(text, "♧♢♡♤"),
    "emoji": lambda text: with_suits(text, [suit + "\ufe0f" for suit in "♣♦❤♠"]),
    "lower": str.lower,
    "upper": str.upper,
    "commas": lambda text: text.replace(" ", ", "),
    "tabs": lambda text: text.replace(" ", "\t"),
    "no colons": lambda text: re.sub(r":(?!\w)", "", text),
    "title": lambda text: "Stock deal from Tuesday\n[note: a hard one]\n" + text,
    "blank lines": lambda text: text.replace("\n", "\n \n"),
    "comments": lambda text: text.replace("\n", " # checked\n"),
    "code fence": lambda text: f"```\n{text}```\n",
    "crlf": lambda text: text.replace("\n", "\r\n"),
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@st.composite
def games(draw, most_moves):
    game = Game(draw(st.sampled_from([*VARIANTS, "gargantua:passes=3,fill=any"])), draw(st.integers(0, 10**9)))
    rng = random.Random(game.deal)
    for _ in range(draw(st.integers(0, most_moves))):
        if moves := game.useful_moves():
            game.play(rng.choice(moves))
    return game


@given(games(most_moves=0), st.sampled_from(FORMS), st.sampled_from(ENCODINGS))
def test_a_deal_comes_back_from_every_form(game, form, encoding):
    assert parse(in_form(game, form).encode(encoding), game.rules).game.layout() == game.layout()


@given(games(most_moves=200), st.sets(st.sampled_from(list(RESPELLINGS)), max_size=5), st.sampled_from(ENCODINGS))
@settings(max_examples=150)
@pytest.mark.slow
def test_a_position_comes_back_however_it_is_spelled(game, respellings, encoding):
    text = in_form(game, "text")
    for name in sorted(respellings, key=list(RESPELLINGS).index):
        text = RESPELLINGS[name](text)
    for content in (text, in_form(game, "json")):
        read = parse(content.encode(encoding)).game
        assert (read.rules, read.layout()) == (game.rules, game.layout())


@given(st.sampled_from(FORMS), st.data())
@settings(max_examples=400)
@pytest.mark.slow
def test_a_damaged_file_is_read_or_refused_in_one_line(form, data):
    text = in_form(Game("gilbert", 17), form)
    start, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 12))
    patch = data.draw(st.sampled_from(["??", "|", "[]", "{}", "null", "1", '"', "\n", "KH", ","]) | st.text(max_size=4))
    try:
        game = parse(text[:start] + patch + text[start + length :], GILBERT).game
    except ValueError as error:
        assert re.fullmatch(r"deal(, line \d+)?: [^\n]+", str(error))
    else:
        assert sum(map(len, game.layout()["tableau"])) + len(game.layout()["stock"]) == 52


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["AH", "??", "", "up", "13s"]),
    lambda inner: st.lists(inner, max_size=8) | st.dictionaries(st.sampled_from(["up", "down", "x"]), inner),
    max_leaves=10,
)
json_keys = ["tableau", "tableau piles", "stock", "waste", "foundations", "face_down", "redeals", "variant", "format"]


@given(st.sampled_from(FORMS[1:]), st.sampled_from(json_keys), json_values)
@settings(max_examples=300)
@pytest.mark.slow
def test_no_json_value_crashes_the_reader(form, key, value):
    game = Game("gilbert", 17)
    try:
        read = parse(json.dumps(json.loads(in_form(game, form)) | {key: value}), GILBERT).game
    except ValueError as error:
        assert str(error).startswith("deal, line 1: ")
    else:
        assert read.layout()["tableau"] == game.layout()["tableau"]


def test_files_need_no_version_and_the_json_form_is_a_layout():
    game = Game("gilbert", 17)
    assert parse(DEAL).game.layout() == parse(json.dumps(game.layout()), GILBERT).game.layout() == game.layout()
    assert Game.from_layout("gilbert", json.loads(in_form(game, "json"))).layout() == game.layout()


def test_solvitaire_marks_face_down_cards_by_case_and_draws_from_the_end():
    content = json.loads(in_form(Game("gilbert", 17), "solvitaire"))
    assert (content["tableau piles"][3], content["stock"][-1]) == (["5h", "10h", "Qs", "AH"], "7D")
    content["tableau piles"][3], content["foundations"] = ["5h", "10h", "12S"], [[], ["1H"], [], []]
    game = Game("gilbert", 17)
    game.play("AH:t4-up")
    assert parse(json.dumps(content), GILBERT).game.layout() == game.layout()


def test_a_position_with_unseen_cards_is_what_the_player_sees():
    game = Game("gilbert", 17)
    game.play("AH:t4-up")
    game.play("draw")
    read = parse(MID_GAME)
    assert read.game.resample(1).layout() == game.resample(1).layout()
    assert read.unknown_line == 3


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (DEAL, "QC", "QX", r"line 4: in t3, 'QX' is not a card"),
        (DEAL, "9C", "KS", r"line 6: KS in t5 .* already in t2 \(line 3\)\. 9C is missing"),
        (DEAL, " 9C", "", r"line 6: t5 has 4 cards.* 9C is missing"),
        (DEAL, " 7H", "", r"line 9: stock has 23 cards.* 7H is missing"),
        (DEAL, "t3", "t2", r"line 4: t2 is already given on line 3"),
        (DEAL, "t3", "t8", r"line 5: t4 is here in place of t3"),
        (DEAL, "stock", "stok", r"line 9: .* Did you mean 'stock'"),
        (DEAL, "variant", "redeal: 1\nvariant", r"line 1: .* Did you mean 'redeals'"),
        (DEAL, "variant", "version: 2\nvariant", r"line 1: .* Upgrade"),
        (DEAL, "gilbert", "gargantua", r"line 8: gargantua has 9 columns"),
        (DEAL, "variant: gilbert", "", r"--variant"),
        (MID_GAME, "x21", "x20", r"line 10: the file has \?\? 40 times, but leaves 41"),
        (MID_GAME, "?? ?? 7C", "?? QC 7C", r"line 4: 7C cannot lie face up on QC .* put \|"),
        (MID_GAME, "?? 2H", "?? ??", r"line 3: t2 has no face-up card"),
        (MID_GAME, "JC", "??", r"line 9: \?\? cannot be on top of the waste"),
        (MID_GAME, "up: AH", "up: AH 2H", r"line 11: 2H is one too many of its suit"),
        (MID_GAME, "up: AH", "up: 2H", r"line 11: 2H in up .* already in t2"),
    ],
)
def test_an_error_names_the_line_and_the_card(text, old, new, message):
    with pytest.raises(ValueError, match=message):
        parse(text.replace(old, new))


def test_an_error_in_json_names_the_line_and_the_card():
    with pytest.raises(ValueError, match=r"line 10: KS in t5 .* already in t2 \(line 7\)"):
        parse(in_form(Game("gilbert", 17), "json").replace("9C", "KS"))


@pytest.mark.parametrize(
    ("content", "message"),
    [(DEAL + " " * 10**6, "over 1 MB"), ("[" * 10**5, "nested"), ('{"a":' * 10**5, "nested"), ("", "no deal")],
    ids=["large", "nested lists", "nested objects", "empty"],
)
def test_absurd_files_are_refused(tmp_path, content, message):
    (tmp_path / "deal").write_text(content)
    with pytest.raises(ValueError, match=message):
        read_game_file(tmp_path / "deal")


def test_a_file_and_the_option_must_agree_on_the_variant():
    with pytest.raises(ValueError, match="line 1: the file is for gilbert"):
        parse(DEAL, VARIANTS["klondike"])


@pytest.mark.parametrize("form", FORMS)
def test_solve_answers_a_written_deal_with_the_verdict_and_a_win(solitaire, tmp_path, form):
    variant, path = "klondike-draw1:columns=3", tmp_path / "deal"
    assert solitaire("deal", variant, 1, "--format", form, "--out", path)[0] == 0
    answer = solitaire("solve", path, "--variant", variant, "--nodes", 20_000)[1]
    assert answer == solitaire("solve", variant, "--deal", 1, "--nodes", 20_000)[1]
    verdict, _, *moves = answer.splitlines()
    assert verdict == "winnable"
    assert GameRecord(variant, Game(variant, 1).layout(), tuple(moves), "solver").end().won


def test_solve_takes_the_last_position_of_a_record(solitaire, tmp_path):
    variant = "klondike-draw1:columns=3"
    moves = solitaire("solve", variant, "--deal", 1, "--nodes", 20_000)[1].splitlines()[2:]
    GameRecord(variant, Game(variant, 1).layout(), tuple(moves[:-1]), "solver").save(tmp_path / "game.json")
    assert solitaire("solve", tmp_path / "game.json", "--nodes", 100)[1].splitlines()[2:] == moves[-1:]


def test_solve_refuses_unseen_cards_and_points_to_hint(solitaire, tmp_path):
    (tmp_path / "deal").write_text(MID_GAME)
    status, output, errors = solitaire("solve", tmp_path / "deal")
    assert (status, output) == (2, "")
    assert "line 3" in errors
    assert "solitaire hint" in errors


def test_deal_overwrites_no_file_unasked(solitaire, tmp_path):
    (tmp_path / "deal").write_text("mine")
    assert solitaire("deal", "gilbert", 1, "--out", tmp_path / "deal")[0] == 2
    assert (tmp_path / "deal").read_text() == "mine"
