"""A request that gets an HTTP error in place of an answer."""


class RefusedError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status, self.namespace = status, ""
