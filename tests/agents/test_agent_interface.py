"""Every kind of agent has choose, act, scores and play, and they agree."""

import gymnasium
import numpy as np
import pytest

from solitaire_agents import AGENTS, Agent, Policy, lines, load
from solitaire_agents.agent import play_and_record
from solitaire_env import Game, GameBatch, InputError
from solitaire_training import compare, evaluate
from support import quick


def last_action(observation, mask):
    return mask.nonzero()[0][-1]


def last_actions(observations, masks):
    return masks.cumsum(axis=1).argmax(axis=1)


class ByChoose(Agent):
    def choose(self, game):
        return max(game.useful_moves(), key=game.action, default=None)


class ByAct(Agent):
    def act(self, games):
        return np.where(games.ended, -1, last_actions(None, games.masks()))


class ByScores(Agent):
    def scores(self, games):
        return np.where(games.masks(), np.arange(games.masks().shape[1]), -np.inf)


def layouts(games):
    return [game.layout() for game in games]


def assert_all_agree(agent, variant, deals=range(3), **changes):
    stepped, played = (GameBatch(variant, deals, **agent.options | changes) for _ in range(2))
    agent.play(played)
    while not stepped.ended.all():
        actions, scores = agent.act(stepped), agent.scores(stepped)
        assert np.array_equal(np.isfinite(scores), stepped.masks())
        assert np.array_equal(scores.argmax(axis=1)[actions >= 0], actions[actions >= 0])
        assert (actions[stepped.ended] == -1).all()
        stepped.step(actions)
    assert (layouts(stepped), stepped.endings.tolist()) == (layouts(played), played.endings.tolist())
    if changes:
        return
    recorded, results = (
        play_and_record(agent, [Game(variant, deal) for deal in deals]),
        evaluate(agent, variant, deals).games,
    )
    for end, record, result, ending in zip(played, recorded, results, played.endings, strict=True):
        game = Game(variant, result.deal)
        for move in record.moves:
            assert agent.choose(game) == move
            game.play(move)
        assert game.layout() == end.layout()
        assert (record.ending, *result[1:4]) == (ending, ending, end.foundation_cards, len(record.moves))


@pytest.mark.parametrize("variant", ["gargantua", "gilbert"])
@pytest.mark.parametrize("name", [*AGENTS, "random-all"])
@pytest.mark.slow
def test_a_shipped_agents_four_methods_and_every_way_to_play_agree(name, variant):
    assert_all_agree(quick(name, variant), variant, range(2))


@pytest.mark.parametrize(
    "changes", [{"stock": "direct"}, {"forced_moves": "skip"}, {"moves": "all"}, {"max_episode_steps": 40}]
)
@pytest.mark.parametrize("name", ["ppo", "planner"])
@pytest.mark.slow
def test_they_agree_under_other_options(name, changes):
    assert_all_agree(quick(name, "gilbert"), "gilbert", **changes)


def users_agents():
    return [
        *(kind("mine", "gilbert") for kind in (ByChoose, ByAct, ByScores)),
        Policy(last_action),
        Policy(last_actions, batched=True, observation="full"),
    ]


@pytest.mark.parametrize(
    "agent", [*users_agents(), ByScores("mine", "gilbert", stock="direct"), Policy(last_action, stock="direct")]
)
def test_a_users_agent_needs_only_one_method(agent):
    assert_all_agree(agent, "gilbert")


def test_the_same_policy_plays_the_same_games_however_it_is_written():
    homes = {tuple(game.cards_home for game in evaluate(agent, "gilbert", 10).games) for agent in users_agents()}
    assert len(homes) == 1


def test_a_subclass_with_no_method_or_with_bad_scores_is_refused():
    class Broken(Agent):
        def scores(self, games):
            return np.full(games.masks().shape, np.nan)

    with pytest.raises(InputError, match="needs a method"):
        Agent("nothing", "gilbert")
    with pytest.raises(InputError, match="no NaN"):
        evaluate(Broken("broken", "gilbert"), "gilbert", 1)


@pytest.mark.parametrize("name", ["ppo", "planner"])
def test_one_agent_plays_many_games_in_turn_as_it_plays_one(name, monkeypatch):
    monkeypatch.setattr(lines, "_LEAST_CAPACITY", 3000)
    agent, games = quick(name, "gilbert"), [Game("gilbert", deal) for deal in range(30)]
    live = games
    while live:
        live = [game for game in live if (move := agent.choose(game)) and not game.play(move)]
    expected = evaluate(quick(name, "gilbert"), "gilbert", 30).games
    assert [game.foundation_cards for game in games] == [game.cards_home for game in expected]


def endings_with_a_new_agent_for_each_move(make, variant, deals):
    games = GameBatch(variant, deals, **make().options)
    while not games.ended.all():
        games.step(make().act(games))
    return games.endings.tolist()


@pytest.mark.parametrize(
    ("name", "variant", "deals"),
    [("heuristic", "gilbert", 1000), ("ppo", "gilbert", 1000), ("ppo", "klondike", 500), ("planner", "gilbert", 40)],
)
@pytest.mark.slow
def test_an_agent_loaded_anew_for_each_move_makes_progress_and_wins_as_often(name, variant, deals):
    endings = endings_with_a_new_agent_for_each_move(lambda: quick(name, variant), variant, range(deals))
    assert set(endings) <= {"won", "gave_up", "no_moves"}
    assert endings.count("won") >= evaluate(quick(name, variant), variant, deals).won.sum() - deals / 20


def after_the_first_move_of_the_planners_line(game):
    agent = quick("planner", "gilbert")
    agent.choose(Game("gilbert"))  # so that it has not joined this game part-way
    game = game.copy()
    game.play(agent.choose(game))
    return game


def test_an_agent_that_joins_a_game_keeps_to_its_way_out_of_a_cycle():
    columns = "7D 6S / 9S 8D 7C 6H 5S 4D / KC QH JS TH / KS 3S 8C 7H / / KH QC JD TC 9D 8S / 8H"
    layout = {
        "tableau": [column.split() for column in columns.split("/")],
        "face_down": [0, 0, 0, 2, 0, 0, 0],
        "stock": [],
        "waste": ["3D", "JH", "TS", "9C", "7S", "TD", "5D", "6D", "JC", "9H", "4S", "2D", "QS"],
        "foundations": {"up": ["6C", "AD", "5H", "2S"], "down": ["QD"]},
        "redeals": 5,
    }
    cycling = Game.from_layout("gilbert", layout)
    shifted = after_the_first_move_of_the_planners_line(cycling)
    assert after_the_first_move_of_the_planners_line(shifted).key() == cycling.key()

    games = GameBatch.of([cycling, shifted], moves="all")
    agent = quick("planner", "gilbert")
    actions = agent.act(games)
    assert agent.scores(games).argmax(axis=1).tolist() == actions.tolist()
    games.step(actions)
    assert set(games.keys().tolist()) != {cycling.key(), shifted.key()}


def fickle(observations, masks):
    """Its choice changes with every draw."""
    weights = np.random.default_rng(int(np.abs(observations).sum() * 1000)).random(masks.shape)
    return (weights * masks).argmax(axis=1)


@pytest.mark.parametrize(
    "make",
    [lambda: load("random", "gilbert", stock="direct"), lambda: Policy(fickle, batched=True, stock="direct")],
)
def test_any_agent_that_picks_from_the_stock_makes_progress_on_a_game_rebuilt_from_its_layout(make):
    for deal in range(3):
        game = Game("gilbert", deal)
        while move := make().choose(game):
            game.play(move)
            game = Game.from_layout("gilbert", game.layout())
            assert game.idle_redeals <= 1
        assert game.layout()["redeals"] > 1


def test_play_and_act_agree_part_way_through_a_repeated_pass():
    starts = [Game("gilbert", deal) for deal in range(40)]
    for deal, game in enumerate(starts):
        for _ in range(10 + deal % 7):
            game.play("draw")
    played = GameBatch.of(starts)
    stepped = GameBatch.of(starts)
    load("ppo", "gilbert").play(played)
    agent = load("ppo", "gilbert")
    while not stepped.ended.all():
        stepped.step(agent.act(stepped))
    assert layouts(stepped) == layouts(played)


def test_the_memory_of_lines_is_bounded(monkeypatch):
    monkeypatch.setattr(lines, "_LEAST_CAPACITY", 50)
    agent = load("ppo", "gilbert")
    for deal in range(20):
        play_and_record(agent, [Game("gilbert", deal)])
    assert 0 < len(agent._memory._recent) + len(agent._memory._older) < 150


def test_play_takes_up_a_line_that_act_has_begun():
    agent, whole, halves = load("ppo", "gilbert"), GameBatch("gilbert", range(100)), GameBatch("gilbert", range(100))
    agent.play(whole)
    for _ in range(30):
        halves.step(agent.act(halves))
    agent.play(halves)
    assert layouts(halves) == layouts(whole)


@pytest.mark.parametrize("method", ["act", "scores", "play"])
@pytest.mark.parametrize(
    ("make", "options", "remedy"),
    [
        (lambda: load("planner", "gilbert"), {}, "Use moves='all'"),
        (lambda: load("greedy", "gilbert"), {"stock": "direct"}, "stock='draw'"),
        (lambda: Policy(last_action, stock="direct"), {}, "stock='direct'"),
        (lambda: ByChoose("mine", "gilbert"), {"stock": "direct"}, "stock='draw'"),
        (lambda: load("greedy", "klondike"), {}, "plays klondike"),
    ],
)
def test_a_batch_that_cannot_express_the_agents_moves_is_refused(method, make, options, remedy):
    with pytest.raises(InputError, match=remedy):
        getattr(make(), method)(GameBatch("gilbert", range(2), **options))


class Alternating:
    """It makes the first masked move on a game's even steps, and the last on its odd ones."""

    def predict(self, observation, state=None, episode_start=None, action_masks=None):
        masks = np.atleast_2d(action_masks)
        steps = np.where(episode_start, 0, 0 if state is None else state["steps"])
        actions = np.where(steps % 2, last_actions(None, masks), masks.argmax(axis=1))
        return actions.reshape(np.shape(action_masks)[:-1]), {"steps": steps + 1}


@pytest.mark.parametrize("batched", [True, False])
def test_a_policy_with_memory_keeps_a_state_for_each_game(batched):
    env, expected = gymnasium.make("Gilbert-v0"), []
    for deal in range(12):
        (_, info), steps = env.reset(options={"deal": deal}), 0
        while info["ending"] == "playing":
            *_, info = env.step(info["action_mask"].nonzero()[0][-(steps % 2)])
            steps += 1
        expected.append(steps)
    policy = Policy(Alternating(), batched)
    assert [game.moves for game in evaluate(policy, "gilbert", 12).games] == expected
    with pytest.raises(InputError, match="has a memory"):
        policy.act(GameBatch("gilbert", [0]))


def test_each_policy_in_a_comparison_gets_its_own_observations():
    widths = {}

    def noting(name):
        return lambda observation, mask: widths.setdefault(name, len(observation)) and last_action(observation, mask)

    agents = {"bare": noting("bare"), "own": Policy(noting("own"), observation="open"), "greedy": "greedy"}
    assert list(compare(agents, "gilbert", 2, observation="full").evaluations) == [
        "bare",
        "own (sees hidden cards)",
        "greedy",
    ]
    assert widths == {"bare": 662, "own": 788}


def test_a_model_whose_spaces_do_not_fit_is_told_the_options_that_would():
    model, env = Alternating(), gymnasium.make("Gilbert-v0", stock="direct", observation="full")
    model.observation_space, model.action_space = env.observation_space, env.action_space
    with pytest.raises(InputError, match="trained with: observation='full', stock='direct'"):
        evaluate(model, "gilbert", 1)
    with pytest.raises(InputError, match="another game"):
        evaluate(model, "gargantua", 1)


def test_a_named_agent_takes_an_option_as_load_would():
    asked, loaded = (
        evaluate("greedy", "gilbert", 30, stock="direct"),
        evaluate(load("greedy", "gilbert", stock="direct"), "gilbert", 30),
    )
    usual = evaluate("greedy", "gilbert", 30)
    assert (
        [game[:4] for game in asked.games] == [game[:4] for game in loaded.games] != [game[:4] for game in usual.games]
    )


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: evaluate("ppo", "gilbert", 1, moves="all"), "made for moves='useful'"),
        (lambda: evaluate("greedy", "gilbert", 1, observation="full"), "reads the game itself"),
        (lambda: evaluate(Policy(last_action), "gilbert", 1, observation="full"), "made for observation='compact'"),
        (lambda: evaluate(last_action, "gilbert", 1, seed=3), "seed is for an agent given by name"),
        (lambda: compare(["greedy"], "gilbert", 1, stock="direct"), "No agent takes stock"),
    ],
)
def test_an_option_with_no_effect_is_warned_of(call, reason):
    with pytest.warns(UserWarning, match=reason):
        call()
