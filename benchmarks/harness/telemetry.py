"""OpenTelemetry SDK providers that export nothing, so that only the cost of recording is timed."""

from collections.abc import Callable

from opentelemetry import logs, metrics, trace
from opentelemetry.sdk.logs import LoggerProvider, LogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider


class _Spans(SpanProcessor):
    saw_one = False

    def on_end(self, span: object) -> None:
        self.saw_one = True


class _Events(LogRecordProcessor):
    saw_one = False

    def on_emit(self, log_record: object) -> None:
        self.saw_one = True

    def shutdown(self, timeout_millis: float = 0) -> None:
        pass

    def force_flush(self, timeout_millis: int = 0) -> bool:
        return True


def install(providers: str) -> Callable[[], bool]:
    """Set a tracer, and with "logs" or "metrics" that provider too. Tells whether the last got anything."""
    spans = _Spans()
    tracers = TracerProvider()
    tracers.add_span_processor(spans)
    trace.set_tracer_provider(tracers)
    if providers == "logs":
        events = _Events()
        loggers = LoggerProvider()
        loggers.add_log_record_processor(events)
        logs.set_logger_provider(loggers)
        return lambda: events.saw_one
    if providers == "metrics":
        reader = InMemoryMetricReader()
        metrics.set_meter_provider(MeterProvider([reader]))
        return lambda: reader.get_metrics_data() is not None
    return lambda: spans.saw_one
