"""openai-guardrails. It has no contains, regex or length check, so its client gets three keyword filters."""

import logging
from functools import partial

from guardrails import GuardrailsOpenAI, GuardrailTripwireTriggered
from guardrails.checks.text.keywords import KeywordCfg, match_keywords
from openai import OpenAI

from ..harness import workloads as work
from ..harness.jobs import chat
from ..harness.workloads import Job

logging.disable(logging.WARNING)  # It warns of every block.


def client_bare(texts: list[str]) -> Job:
    return chat(OpenAI(), texts, GuardrailTripwireTriggered)


def client_three_bans(texts: list[str]) -> Job:
    filters = [{"name": "Keyword Filter", "config": {"keywords": [word]}} for word in work.KEYWORDS_3]
    client = GuardrailsOpenAI({"version": 1, "output": {"version": 1, "guardrails": filters}})
    return chat(client, texts, GuardrailTripwireTriggered)


def _without(keywords: list[str], texts: list[str]) -> Job:
    config = KeywordCfg(keywords=keywords)
    return lambda: [not match_keywords(text, config, "keywords").tripwire_triggered for text in texts]


keywords_10 = partial(_without, work.KEYWORDS_10)
keywords_1000 = partial(_without, work.KEYWORDS_1000)
