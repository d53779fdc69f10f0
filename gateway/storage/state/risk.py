"""A session's risk: small signals add up, and fade."""

import math
from typing import NamedTuple

HALF_LIFE_SECONDS = 3600
RAISED_AT = 10.0
LOWERED_AT = 5.0
MAX_SCORE = 40.0  # so that the label is gone within three hours of the last signal


class Risk(NamedTuple):
    score: float
    at: int  # when it had that score
    suspicious_until: int

    def faded(self, now: float) -> float:
        return self.score * math.exp2(-max(0, now - self.at) / HALF_LIFE_SECONDS)

    def plus(self, points: float, now: float) -> "Risk":
        score = min(MAX_SCORE, self.faded(now) + points)
        raised = score >= RAISED_AT or now < self.suspicious_until
        until = now + HALF_LIFE_SECONDS * math.log2(score / LOWERED_AT) if raised else self.suspicious_until
        return Risk(score, int(now), int(until))
