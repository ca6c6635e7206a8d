"""The demo's agent, which needs neither a model nor a build."""

import json

from evalmart.demo import play_both_agents


def test_the_careful_agent_calls_the_right_tools_in_every_turn_and_the_hasty_one_does_not():
    hasty, careful = (run.describe()["scorers"]["right_tools"] for run in play_both_agents())

    assert json.loads(hasty["summary"])["match"]["true_count"] == 6
    assert json.loads(careful["summary"])["match"] == {"true_count": 8, "true_fraction": 1}
