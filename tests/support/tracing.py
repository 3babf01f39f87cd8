"""Real OpenTelemetry SDK providers, installed for the length of one test."""

from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter


class Spans(InMemorySpanExporter):
    @property
    def all(self):
        return list(self.get_finished_spans())

    @property
    def ours(self):
        return [span for span in self.all if span.instrumentation_scope.name == "guardhook"]

    @property
    def only(self):
        (span,) = self.ours
        return span


@contextmanager
def tracing():
    exporter = Spans()
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    # The API lets a process set its provider only once.
    earlier, trace._TRACER_PROVIDER = trace._TRACER_PROVIDER, provider
    try:
        yield exporter
    finally:
        trace._TRACER_PROVIDER = earlier
