"""Verdicts as OpenTelemetry spans, log events and metrics."""
