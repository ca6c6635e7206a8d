import json

import numpy as np
import pytest

from benchmarks.calibrate import Example, cross_validated, differing_claims, fit
from benchmarks.labelled import auroc, kappa, read_labelled, spearman
from benchmarks.pairs import pair_table, read_pairs
from evalmart_udfs.judges.embedded.reading import Reading


def test_unlabelled_rows_are_left_out_and_one_kind_of_label_gives_no_number():
    labels, scores = np.array([np.nan, 0, 0, 1, 1]), np.array([0.9, 0.1, 0.6, 0.6, 0.8])
    assert (auroc(labels, scores), kappa(labels, scores)) == (0.875, 0.5)
    for statistic in (auroc, kappa, spearman):
        assert np.isnan(statistic(labels[3:], scores[3:]))


def test_cross_validation_gives_no_credit_for_remembering_a_group():
    groups = [str(index // 4) for index in range(40)]
    examples = [
        Example([Reading("", {name: float(name == group) for name in set(groups)})], int(group) % 2)
        for group in groups
    ]
    labels = np.array([example.label for example in examples], float)
    assert auroc(labels, cross_validated(examples, groups, [], 1)) <= 0.6


def test_a_row_without_a_rating_is_named(tmp_path):
    rows = [{"metric": "coherence", "human_score": 1}, {"metric": "coherence"}]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(SystemExit, match="line 2: human_score"):
        read_labelled(tmp_path / "rows.jsonl")


@pytest.mark.parametrize("source", ["trec_dl", "qags_xsum", "feedbackqa_uk"])
def test_rows_that_are_for_measurement_only_move_no_weight(source):
    def rows(source, sign):
        return [Example([Reading("", {"a": sign * good})], good, source=source) for good in (0, 1)]

    free = rows("nq301", 1)
    assert fit(free + rows(source, -1), 1) == fit(free, 1)
    assert fit(free + rows("begin_wow", -1), 1) != fit(free, 1)


def test_pairs_that_are_kept_apart_move_no_weight():
    fitted = {text for fields, _ in differing_claims() for text in fields["retrieved_contexts"]}
    apart = {text for pair in read_pairs() if pair.part == "apart" for text in pair.contexts}
    assert fitted
    assert apart
    assert not fitted & apart


def test_a_pair_with_a_missing_score_counts_as_wrong():
    table = pair_table([read_pairs()[0]] * 3, [0.9, 0.1, 0.9, 0.6, 0.9, np.nan])
    assert table.split()[-3:] == ["3", "1", "2"]
