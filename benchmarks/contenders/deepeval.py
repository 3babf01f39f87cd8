"""deepeval's JSON check, which takes a Pydantic model. Its test cases are built before the clock starts."""

from typing import Literal

from deepeval.metrics import JsonCorrectnessMetric
from deepeval.test_case import LLMTestCase
from pydantic import BaseModel, Field

from ..harness.workloads import Job


class Item(BaseModel):
    name: str
    quantity: int = Field(ge=1)
    price: float
    tags: list[str]


class Order(BaseModel):
    id: int
    items: list[Item]
    status: Literal["open", "closed"]


def schema_1kb(texts: list[str]) -> Job:
    metric = JsonCorrectnessMetric(Order, async_mode=False, include_reason=False)
    cases = [LLMTestCase(input="order", actual_output=text) for text in texts]
    return lambda: [metric.measure(case, _show_indicator=False) == 1 for case in cases]


schema_100kb = schema_1kb
