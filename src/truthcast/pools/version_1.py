"""What a pool had learned, from a stream that was saved in format version 1."""

from truthcast._runtime.arrays import Floats
from truthcast.pools.base import Pool


def pool_from_version_1(fresh: Pool, flat: Floats) -> Pool:
    return fresh._replace(state=flat)


def features_from_version_1(pool: Pool, features: list[float], consensus: list[float]) -> list[float]:
    """For a question that had closed and was waiting for its outcome."""
    return features
