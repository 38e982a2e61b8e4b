"""Recording optimisers as they run."""

from evostats.io.recording.adapters.adapter import Adapter
from evostats.io.recording.recorder import Recorder
from evostats.io.recording.run import RecordedRun

__all__ = ["Adapter", "RecordedRun", "Recorder"]
