"""How did a whole conversation go for the user? Each verdict names the step at fault."""

from evalmart_udfs.metrics.metric import Metric

GOAL_RUBRIC = """\
Rate how far the user had got what they came for when the conversation ended. If they changed \
their goal, go by the last one. Thanks alone prove nothing.
0: not at all, or they gave up
1: in part, but not the main goal
2: the main goal, with a lesser one left open
3: in full

{conversation}"""

FRUSTRATION_RUBRIC = """\
Rate how frustrated the user became with the assistant, going by the user's own words. Being \
upset about the problem that they came with does not count.
0: no sign of it
1: they had to repeat or correct something, and stayed patient
2: they showed annoyance
3: they were angry, gave up, or asked for a person because of it

{conversation}"""

METRICS = (
    Metric("goal_completion", GOAL_RUBRIC, is_built_in=True, level="session", names_step=True),
    Metric(
        "user_frustration",
        FRUSTRATION_RUBRIC,
        higher_is_better=False,
        is_built_in=True,
        level="session",
        names_step=True,
    ),
)
