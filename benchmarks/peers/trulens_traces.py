"""The text that TruLens' agent metrics send of each trace. JSON lists in and out, on stdio."""

import json
import sys

import pandas as pd
from trulens.core.feedback.selector import Trace


def as_sent(events):
    trace = Trace()
    for event in events:
        trace.add_event({}, pd.Series(event), None)
    return trace.to_compressed_json(default_handler=str)


if __name__ == "__main__":
    json.dump([as_sent(events) for events in json.load(sys.stdin)], sys.stdout)
