"""Prints the curves that TensorBoard finds in a folder, as JSON."""

import json
import sys

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

events = EventAccumulator(sys.argv[1]).Reload()
tags = events.Tags()["scalars"]
print(json.dumps({tag: [(p.step, p.value) for p in events.Scalars(tag)] for tag in tags}))
