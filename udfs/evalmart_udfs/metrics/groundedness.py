"""Is each statement of the answer backed by what was retrieved?"""

from evalmart_udfs.metrics.metric import Metric

RUBRIC = """\
Rate each claim against all contexts together and nothing else. Quote evidence.
0: contradicted or absent
1: only a detail is supported
2: supported except for a detail
3: fully supported, or asserts no fact

{retrieved_contexts}
{claims}"""

METRIC = Metric(
    "groundedness", RUBRIC, kind="claims", score_without_contexts=0, is_built_in=True, claims_rule=2
)
