"""Observe and guard LLM replies, with the verdicts in your traces."""

from .decorator import evaluate
from .policy import Policy
from .reply import Choice, Reply, ToolCall
from .report import GuardError, Report, last_report
from .result import Result
from .settings import configure
from .shutdown import flush
from .telemetry.setup import setup_tracing
from .wrapping import UncheckedRouteError, wrap

__all__ = [
    "Choice",
    "GuardError",
    "Policy",
    "Reply",
    "Report",
    "Result",
    "ToolCall",
    "UncheckedRouteError",
    "configure",
    "evaluate",
    "flush",
    "last_report",
    "setup_tracing",
    "wrap",
]
