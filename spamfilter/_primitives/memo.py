"""A bounded cache that compiled code can ask without a Python call, which `lru_cache` needs. Compiled."""

from collections.abc import Callable
from typing import Any


class Memo:
    def __init__(self, function: Callable[[Any], object], room: int = 2000) -> None:
        self._function, self._room = function, room
        self.answers: dict[object, object] = {}

    def get(self, key: object) -> Any:
        answer = self.answers.get(key)
        if answer is None:
            if len(self.answers) >= self._room:
                self.answers.clear()
            answer = self.answers[key] = self._function(key)
        return answer
